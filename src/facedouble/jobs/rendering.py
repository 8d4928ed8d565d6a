"""The second pass: frames stream past the takes that are on them."""

import bisect
import functools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from facedouble.compositing.blend import composite
from facedouble.compositing.fields import FieldEngine
from facedouble.engines.interface import Engine, Keyframe, Patch, Role, Take
from facedouble.jobs.holdout import Holdout
from facedouble.jobs.reel import Reel
from facedouble.jobs.workshop import Workshop
from facedouble.keyframing.supplied import Edits, with_pixels
from facedouble.media import Frame, Plate
from facedouble.tracking.cover_matte import CoverMatte, Glance, Usual
from facedouble.tracking.crop import Crop, Cropper
from facedouble.tracking.track import Person, Track


@dataclass(frozen=True, eq=False)
class Part:
    """A role, with what the engine need not know of it."""

    person: Person
    role: Role
    numbers: Sequence[int]  # the frames to draw, in order
    edits: Edits | None = None
    retouched: bool = False
    grayscale: bool = False

    @property
    def supplied(self) -> list[int]:
        """The supplied keyframes that bear on `numbers`."""
        numbers = self.edits.numbers(self.role.track, self.role.keyframes) if self.edits else []
        return numbers[max(bisect.bisect(numbers, self.numbers[0]) - 1, 0) :]


@dataclass(frozen=True)
class Drawn:
    """One face on one frame."""

    part: Part
    crop: Crop
    patch: Patch
    matte: np.ndarray  # over the crop's box


@dataclass(eq=False)
class _Shoot:
    part: Part
    take: Take
    crops: deque[Crop] = field(default_factory=deque)  # read by the take, and not yet returned
    glances: list[Glance] = field(default_factory=list)  # of the frames that it studies

    @functools.cached_property
    def usual(self) -> Usual:
        glances, self.glances = self.glances, []
        return Usual(glances)


class Renderer:
    def __init__(
        self,
        plate: Plate,
        parts: list[Part],
        everyone: list[Person],
        engine: Engine,
        workshop: Workshop,
        holdout: Holdout | None = None,
    ) -> None:
        engine = FieldEngine(engine, plate) if plate.field_order else engine
        self._holdout = holdout
        self._engine, self._finder, self._cropper = engine, workshop.finder, Cropper(workshop.cover, engine.margin)
        self._tracks = [track for person in everyone for track in person.tracks]
        self._waiting = deque(sorted(parts, key=lambda part: part.role.track.first))
        self._begun: list[_Shoot] = []
        # Two more readers run ahead of the one that is rendered, each only as far as it must.
        self._to_study: dict[int, list[_Shoot]] = {}
        self._scout = Reel(plate.frames(), self._to_study)
        self._keyframes = Reel(plate.frames(), {number for part in parts for number in part.supplied})

    def render(self, frames: Iterable[Frame], numbers: Sequence[int]) -> Iterator[tuple[Frame, list[Drawn]]]:
        """Each of the frames with these numbers, changed in place, and what was drawn on it."""
        reel = Reel(frames, numbers if isinstance(numbers, range) else set(numbers))
        running: dict[_Shoot, Iterator[Patch]] = {}
        for number in numbers:
            self._begin_until(number)
            for shoot in [shoot for shoot in self._begun if shoot.part.numbers[0] == number]:
                self._begun.remove(shoot)
                self._study_until(max(shoot.take.wanted))
                running[shoot] = shoot.take.render(self._crops(shoot, reel), self._supplied(shoot))
            frame = reel.at(number)
            # Every crop is read before any patch is laid, so that each is of the untouched plate.
            patches = [(shoot.part, next(patches), shoot.crops.popleft()) for shoot, patches in running.items()]
            held = self._holdout.at(frame) if self._holdout and patches else None
            drawn = [Drawn(part, crop, patch, composite(frame, crop, patch, held)) for part, patch, crop in patches]
            running = {shoot: patches for shoot, patches in running.items() if shoot.part.numbers[-1] > number}
            reel.release(number)
            if drawn:
                self._keyframes.release(number)
            yield frame, drawn

    def _begin_until(self, number: int) -> None:
        while self._waiting and self._waiting[0].role.track.first <= number:
            part = self._waiting.popleft()
            self._begun.append(shoot := _Shoot(part, self._engine.begin(part.role)))
            for wanted in shoot.take.wanted:
                self._to_study.setdefault(wanted, []).append(shoot)

    def _study_until(self, last: int) -> None:
        self._begin_until(last)
        for number in sorted(number for number in self._to_study if number <= last):
            frame = self._scout.at(number)
            for shoot in self._to_study.pop(number):
                track = shoot.part.role.track
                shoot.glances.append(self._cropper.glance(frame, track.mesh_at(number)))
                shoot.take.study(self._crop(frame, track, self._tracks, CoverMatte()))
            self._scout.release(number)
        if not self._waiting and not self._to_study:
            self._scout = Reel((), ())  # its decoder holds a good many frames

    def _crops(self, shoot: _Shoot, reel: Reel) -> Iterator[Crop]:
        track, matte = shoot.part.role.track, CoverMatte(shoot.usual)
        company = [other for other in self._tracks if other.first <= track.last and track.first <= other.last]
        for number in shoot.part.numbers:
            shoot.crops.append(self._crop(reel.at(number), track, company, matte))
            yield shoot.crops[-1]

    def _supplied(self, shoot: _Shoot) -> Iterator[Keyframe]:
        part = shoot.part
        for number in part.supplied:
            assert part.edits
            crop = self._crop(self._keyframes.at(number), part.role.track, self._tracks, CoverMatte(shoot.usual))
            if edited := with_pixels(crop, part.edits.edited(crop), self._finder):
                yield Keyframe(crop, edited, part.retouched, part.grayscale)

    def _crop(self, frame: Frame, track: Track, company: list[Track], matte: CoverMatte) -> Crop:
        """With the faces of people in front counted as cover, so that no one else is ever changed."""
        crop = self._cropper(frame, track.mesh_at(frame.number), matte)
        corner = track.mesh_at(frame.number)[0] - crop.mesh[0]
        for other in company:
            if other is not track and frame.number in other.numbers:
                mesh = other.mesh_at(frame.number) - corner
                if not crop.reaches(mesh):
                    continue
                behind = _nearness(other, frame.number) < _nearness(track, frame.number)
                theirs = crop.outline(mesh) * (1 - crop.outline() if behind else 1)
                crop = replace(crop, cover=np.maximum(crop.cover, theirs))
        return crop


def _nearness(track: Track, number: int) -> tuple[float, float]:
    """Of two faces that overlap, the one that is seen better is in front, or else the larger."""
    return round(float(track.trust[number - track.first]), 1), float(track.pose.scale[number - track.first])
