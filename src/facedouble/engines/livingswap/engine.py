"""LivingSwap as an engine. The mesh engine is its per-frame editor, and gives it masks and surface places too."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facedouble.diffusion import squares
from facedouble.diffusion.patches import patch_from
from facedouble.diffusion.sitting import sitting
from facedouble.engines.interface import Keyframe, Patch, Role
from facedouble.engines.livingswap.condition import Reference
from facedouble.engines.livingswap.model import LivingSwap, Weights
from facedouble.engines.livingswap.presets import NAME
from facedouble.engines.livingswap.schedule import Anchor, chunks, stretch
from facedouble.engines.mesh import MeshTake
from facedouble.media.samples import quantise
from facedouble.surface import maps
from facedouble.tracking.crop import Crop
from facedouble.tracking.window import Window


class LivingSwapEngine:
    name = NAME
    margin = squares.MARGIN

    def __init__(self, checkpoint: Path | None = None) -> None:
        self._weights = Weights(checkpoint)
        self.takes_keyframes = self._weights.settings.keyframes

    @functools.cached_property
    def _model(self) -> LivingSwap:
        """Loaded last, so that a bad plate or portrait never costs a download."""
        return self._weights.load()

    def begin(self, role: Role) -> "LivingSwapTake":
        return LivingSwapTake(role, self._model)

    def run_up(self, role: Role, numbers: Sequence[int], supplied: list[int], number: int) -> int:
        """The start of the chunk before its own, whose last frame its own begins with."""
        anchors = dict.fromkeys(role.keyframes, Anchor.CHOSEN) | dict.fromkeys(supplied, Anchor.SUPPLIED)
        planned = chunks(numbers, lambda frame: anchors.get(frame, Anchor.ANY), self._weights.settings.frames)
        return [chunk[0] for chunk in itertools.takewhile(lambda chunk: chunk[0] < number, planned)][-2:][0]


@dataclass(frozen=True)
class _Frame:
    """The squares are uint8, at the model's size."""

    crop: Crop
    window: Window
    matte: np.ndarray  # the mesh engine's, as are the places
    places: np.ndarray
    plate: np.ndarray
    mask: np.ndarray
    swapped: np.ndarray  # the supplied keyframe if there is one, or else the mesh engine's frame
    anchor: Anchor


class LivingSwapTake:
    def __init__(self, role: Role, model: LivingSwap) -> None:
        self._role, self._model, self._editor = role, model, MeshTake(role)
        self.wanted = self._editor.wanted
        self._first_studied: Crop | None = None

    def study(self, crop: Crop) -> None:
        self._editor.study(crop)
        self._first_studied = self._first_studied or crop

    def render(self, crops: Iterator[Crop], keyframes: Iterator[Keyframe]) -> Iterator[Patch]:
        """The crops may be any run of the track's frames. A chunk's noise depends only on its first frame's number."""
        settings, last_made = self._model.settings, None
        for chunk in chunks(self._frames(crops, keyframes), lambda frame: frame.anchor, settings.frames):
            start = chunk[0].swapped if last_made is None or chunk[0].anchor == Anchor.SUPPLIED else last_made
            shown, taken = stretch(len(chunk), settings.frames)
            reference = self._reference([chunk[index] for index in shown], start)
            made = self._model.complete(reference, seed=chunk[0].crop.number)[taken]
            yield from itertools.islice(map(_patch, chunk, made), 0 if last_made is None else 1, None)
            last_made = quantise(made[-1], np.uint8)

    @functools.cached_property
    def _windows(self) -> dict[int, Window]:
        return squares.steady_windows(self._role.track)

    @functools.cached_property
    def _identity(self) -> np.ndarray:
        size, picture, crop = self._model.settings.size, self._role.face.picture, self._first_studied
        if picture is None and self._model.settings.identity and crop:
            return sitting(self._editor, crop, self._windows[crop.number], size)
        if picture is None:  # and the model takes none
            return np.zeros((size, size, 3), np.uint8)
        return cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)

    def _frames(self, crops: Iterator[Crop], keyframes: Iterator[Keyframe]) -> Iterator[_Frame]:
        settings = self._model.settings
        (crops, editor_crops), (keyframes, editor_keyframes) = itertools.tee(crops), itertools.tee(keyframes)
        chosen, keyframe = set(self._role.keyframes), next(keyframes, None)
        for crop, draft in zip(crops, self._editor.render(editor_crops, editor_keyframes), strict=True):
            while keyframe and keyframe.plate.number < crop.number:
                keyframe = next(keyframes, None)
            window, showing = self._windows[crop.number], draft.matte * (1 - crop.cover)
            swapped = maps.mix(crop.rgb, draft.rgb, showing)
            anchor = Anchor.CHOSEN if crop.number in chosen else Anchor.ANY
            if keyframe and keyframe.plate.number == crop.number:
                anchor = Anchor.SUPPLIED
                # A model that reads colour gets the draft, which has this keyframe's structure in the plate's colours.
                swapped = swapped if keyframe.grayscale and not settings.grayscale else keyframe.edited.rgb
            plate, swapped = (squares.cut(rgb, crop, window, settings.size) for rgb in (crop.rgb, swapped))
            mask = squares.cut_mask(showing, crop, window, settings.size)
            yield _Frame(crop, window, draft.matte, draft.places, plate, mask, swapped, anchor)

    def _reference(self, frames: list[_Frame], start: np.ndarray) -> Reference:
        settings, pose, draft = self._model.settings, None, None
        if settings.draft_noise:
            draft = np.stack([frame.swapped for frame in frames])
        elif settings.inpainting:
            meshes = (self._role.track.mesh_at(frame.crop.number) for frame in frames)
            pose = np.stack(
                [squares.draw_pose(m, f.window, settings.size) for m, f in zip(meshes, frames, strict=True)]
            )
        plate, mask = np.stack([frame.plate for frame in frames]), np.stack([frame.mask for frame in frames])
        return Reference(plate, mask, self._identity, start, frames[-1].swapped, pose, draft)


def _patch(frame: _Frame, made: np.ndarray) -> Patch:
    return patch_from(made, frame.crop, frame.window, frame.matte, frame.places)
