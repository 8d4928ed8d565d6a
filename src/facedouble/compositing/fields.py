"""Interlaced plates: any engine draws the two fields apart, each with the mesh at its own time."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import itemgetter

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.engines.interface import Engine, Keyframe, Patch, Role
from facedouble.media import Plate
from facedouble.surface import landmarks, maps
from facedouble.tracking.crop import Crop

_FIELD_TIME = 0.25  # frames before and after the woven picture, which the tracker saw as the mean of the two
_EXTRA_MARGIN = 0.25  # eye distances that a face may move in that time
_COMPARED_BLUR = 1.5  # pixels: enough to hide that the fields are sampled a line apart


@dataclass(frozen=True)
class Field:
    """Every second line of the upright frame."""

    axis: int  # 0 for rows, and 1 for columns, as in a plate that is stored on its side
    parity: int

    def lines(self, box: Box) -> tuple[slice, ...]:
        """An index of the field's lines, in a picture of the box."""
        start = (self.parity - (box.y, box.x)[self.axis]) % 2
        return (slice(None),) * self.axis + (slice(start, None, 2),)

    def alone(self, crop: Crop) -> Crop:
        """At full height, with the other field's lines filled in from this one's."""
        between = np.expand_dims(np.array([0.5, 0, 0.5], np.float32), 1 - self.axis)
        rgb, lines = cv2.filter2D(crop.rgb, -1, between), self.lines(crop.box)
        rgb[lines] = crop.rgb[lines]
        return replace(crop, rgb=rgb)


def fields_of(plate: Plate) -> tuple[Field, Field]:
    """The earlier, then the later."""
    stored_row = plate.orientation.stored_box(Box(0, 0, 1, 1), plate.width, plate.height).y
    axis, parity = int(plate.orientation.transpose), (stored_row + (plate.field_order == "bottom")) % 2
    return Field(axis, parity), Field(axis, 1 - parity)


class FieldEngine:
    def __init__(self, engine: Engine, plate: Plate) -> None:
        self._engine, self._fields = engine, fields_of(plate)
        self.name, self.takes_keyframes = engine.name, engine.takes_keyframes
        self.margin = engine.margin + _EXTRA_MARGIN

    def begin(self, role: Role) -> "FieldTake":
        return FieldTake(self._engine, role, self._fields)


class FieldTake:
    """A take for each field, so that each sees a progressive shot at the plate's frame rate."""

    def __init__(self, engine: Engine, role: Role, fields: tuple[Field, Field]) -> None:
        self._track, self._fields = role.track, fields
        self._takes = [engine.begin(role) for _ in fields]
        self.wanted = self._takes[0].wanted

    def study(self, crop: Crop) -> None:
        earlier, _ = self._split(crop)
        for take in self._takes:  # the same picture, or two slightly different faces would flicker against each other
            take.study(earlier)

    def render(self, crops: Iterator[Crop], keyframes: Iterator[Keyframe]) -> Iterator[Patch]:
        woven, *pairs = itertools.tee(map(self._split, crops), 3)
        keyed = itertools.tee(map(self._split_keyframe, keyframes))
        patches = [
            take.render(map(itemgetter(index), pairs[index]), map(itemgetter(index), keyed[index]))
            for index, take in enumerate(self._takes)
        ]
        for (crop, _), earlier, later in zip(woven, *patches, strict=True):
            lines = self._fields[1].lines(crop.box)
            rgb, matte, places = earlier.rgb.copy(), earlier.matte.copy(), earlier.places.copy()
            rgb[lines], matte[lines], places[lines] = later.rgb[lines], later.matte[lines], later.places[lines]
            yield Patch(rgb, matte, places)

    def _split(self, crop: Crop) -> tuple[Crop, ...]:
        index = crop.number - self._track.first
        nearby = self._track.meshes[max(index - 1, 0) : index + 2]
        step = (nearby[-1] - nearby[0]) * np.float32(_FIELD_TIME / max(len(nearby) - 1, 1))
        still = tuple(field.alone(crop) for field in self._fields)
        moving = replace(still[0], mesh=crop.mesh - step), replace(still[1], mesh=crop.mesh + step)
        # Progressive pictures are often stored as fields, and then both are of one moment.
        return min(still, moving, key=_mismatch)

    def _split_keyframe(self, keyframe: Keyframe) -> list[Keyframe]:
        reshaping = keyframe.edited.mesh - keyframe.plate.mesh
        return [
            replace(
                keyframe,
                plate=plate,
                edited=replace(field.alone(keyframe.edited), mesh=plate.mesh + reshaping),
                resampled=field.alone,
            )
            for field, plate in zip(self._fields, self._split(keyframe.plate), strict=True)
        ]


def _mismatch(fields: tuple[Crop, ...]) -> float:
    """How much the two differ at the points of their meshes."""
    seen = []
    for crop in fields:
        grey = cv2.GaussianBlur(crop.rgb @ maps.LUMA, (0, 0), _COMPARED_BLUR)
        points = np.ascontiguousarray(crop.pixels(crop.mesh)[None, : landmarks.SKIN_COUNT, :2], np.float32)
        seen.append(cv2.remap(grey, points, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))
    return float(np.abs(seen[0] - seen[1]).mean())
