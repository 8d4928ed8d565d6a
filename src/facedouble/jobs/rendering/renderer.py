"""Frames stream past the takes that are on them."""

import functools
import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from facedouble.compositing.blend import composite
from facedouble.compositing.fields import FieldEngine
from facedouble.engines.interface import Engine, Keyframe, LooksBack, Patch, Take
from facedouble.jobs.rendering.holdout import Holdout
from facedouble.jobs.rendering.part import Drawn, Part
from facedouble.jobs.rendering.segments import segment_length
from facedouble.jobs.workshop import Workshop
from facedouble.keyframing.supplied import with_pixels
from facedouble.media import Frame, Plate
from facedouble.media.reel import Reel, Shuttle
from facedouble.tracking.cover_matte import CoverMatte, Glance, Usual
from facedouble.tracking.crop import Crop, Cropper
from facedouble.tracking.track import Person, Track


@dataclass(eq=False)
class Shoot:
    """A take, and what is learnt about its track before the first frame is drawn."""

    take: Take
    company: list[Track]  # those that share a frame with it, and its own
    glances: list[Glance] = field(default_factory=list)  # of the frames that it studies

    @functools.cached_property
    def usual(self) -> Usual:
        glances, self.glances = self.glances, []
        return Usual(glances)


class Renderer:
    """It may be asked for any frames, again and again.

    What it has studied is kept in `shoots` until a track is rendered past, and may be handed to another renderer there.
    With `cover_run_up`, the cover first sees so many of the frames before those that are asked for.
    """

    def __init__(
        self,
        plate: Plate,
        parts: list[Part],
        everyone: list[Person],
        engine: Engine,
        workshop: Workshop,
        holdout: Holdout | None = None,
        cover_run_up: int = 0,
    ) -> None:
        self._given = plate, parts, everyone, engine, workshop, holdout, cover_run_up
        self._cover_run_up = cover_run_up
        self._looks_back = engine if isinstance(engine, LooksBack) else None
        engine = FieldEngine(engine, plate) if plate.field_order else engine
        self._plate, self._holdout, self._segment_length = plate, holdout, segment_length(plate, engine)
        self._engine, self._finder, self._cropper = engine, workshop.finder, Cropper(workshop.cover, engine.margin)
        self._tracks = [track for person in everyone for track in person.tracks]
        self._parts = sorted(parts, key=lambda part: part.numbers[0])
        self.shoots: dict[Part, Shoot] = {}
        self._to_study: dict[int, list[Part]] = {}
        self._scout = Shuttle(plate)

    def __reduce__(self) -> tuple[object, ...]:
        """A worker studies for itself."""
        return Renderer, self._given

    def run_up(self, number: int) -> int:
        """The frame to decode from, for this one to come out as it would in a run from the top."""
        return min((self._run_up(part, number) for part in self._parts), default=number)

    def _run_up(self, part: Part, number: int) -> int:
        if self._looks_back and part.numbers[0] < number <= part.numbers[-1]:
            return self._looks_back.run_up(part.role, part.numbers, part.supplied, number)
        return number

    def render(
        self, frames: Iterable[Frame], numbers: Sequence[int], run_up: bool = False
    ) -> Iterator[tuple[Frame, list[Drawn]]]:
        """Each of the frames with these numbers, changed in place, and what was drawn on it.

        With `run_up`, the numbers are unbroken, and the frames begin where that method says.
        """
        first, last = numbers[0], numbers[-1]
        reel = Reel(frames, range(self.run_up(first), last + 1) if run_up else set(numbers))
        cuts = {part: part.between(self._run_up(part, first) if run_up else first, last) for part in self._parts}
        cuts = {part: cut for part, cut in cuts.items() if cut.numbers}
        supplied = {number for cut in cuts.values() for number in cut.supplied}
        keyframes = Reel(self._plate.frames(min(supplied, default=None)), supplied)
        waiting = deque(cuts)
        running: dict[Part, Iterator[tuple[Patch, Crop]]] = {}
        for number in numbers:
            for part in [part for part in running if part.numbers[-1] < number]:
                del running[part], self.shoots[part]
            while waiting and waiting[0].numbers[0] <= number:
                shoot = self._studied(part := waiting.popleft(), waiting)
                shot = self._shot(shoot, cuts[part], reel, keyframes)
                running[part] = itertools.dropwhile(lambda drawn: drawn[1].number < first, shot)
            frame = reel.at(number)
            # Every crop is read before any patch is laid, so that each is of the untouched plate.
            patches = [(part, *next(patches)) for part, patches in running.items()]
            held = self._holdout.at(frame) if self._holdout and patches else None
            drawn = [Drawn(part, crop, patch, composite(frame, crop, patch, held)) for part, patch, crop in patches]
            del patches
            reel.release(number)
            if drawn:
                keyframes.release(number)
            yield frame, drawn

    def _studied(self, part: Part, coming: Sequence[Part]) -> Shoot:
        """The `coming` parts study their frames on the way, so that the scout need not go back for them."""
        shoot = self._begun(part)
        last = max(shoot.take.wanted)
        for other in itertools.takewhile(lambda other: other.numbers[0] <= last, coming):
            self._begun(other)
        for number in sorted(number for number in self._to_study if number <= last):
            frame = self._scout.at(number)
            for student in self._to_study.pop(number):
                theirs, track = self.shoots[student], student.role.track
                theirs.glances.append(self._cropper.glance(frame, track.mesh_at(number)))
                theirs.take.study(self._crop(frame, track, theirs.company, CoverMatte(), theirs.glances[-1]))
        if not coming:
            self._scout.rest()
        return shoot

    def _begun(self, part: Part) -> Shoot:
        if part not in self.shoots:
            track = part.role.track
            company = [other for other in self._tracks if other.first <= track.last and track.first <= other.last]
            self.shoots[part] = Shoot(self._engine.begin(part.role), company)
            for wanted in self.shoots[part].take.wanted:
                self._to_study.setdefault(wanted, []).append(part)
        return self.shoots[part]

    def _shot(self, shoot: Shoot, part: Part, reel: Reel, keyframes: Reel) -> Iterator[tuple[Patch, Crop]]:
        track, read = part.role.track, deque[Crop]()

        def crops() -> Iterator[Crop]:
            matte = self._cover_before(part.numbers[0], track, shoot.usual)
            for number in part.numbers:
                if (number - self._plate.first) % self._segment_length == 0:  # a segment may be rendered alone
                    matte = CoverMatte(shoot.usual)
                read.append(self._crop(reel.at(number), track, shoot.company, matte))
                yield read[-1]

        def supplied() -> Iterator[Keyframe]:
            for number in part.supplied:
                assert part.edits
                crop = self._crop(keyframes.at(number), track, shoot.company, CoverMatte(shoot.usual))
                if edited := with_pixels(crop, part.edits.edited(crop), self._finder):
                    yield Keyframe(crop, edited, part.retouched, part.grayscale)

        return ((patch, read.popleft()) for patch in shoot.take.render(crops(), supplied()))

    def _cover_before(self, first: int, track: Track, usual: Usual) -> CoverMatte:
        """It remembers what passed in front of the face, as far back as the start of the segment."""
        matte, segment_start = CoverMatte(usual), first - (first - self._plate.first) % self._segment_length
        for number in range(max(first - self._cover_run_up, segment_start, track.first), first):
            self._cropper(next(self._plate.frames(number)), track.mesh_at(number), matte)
        return matte

    def _crop(
        self, frame: Frame, track: Track, company: list[Track], matte: CoverMatte, glance: Glance | None = None
    ) -> Crop:
        """With the faces of people in front counted as cover, so that no one else is ever changed."""
        crop = self._cropper(frame, track.mesh_at(frame.number), matte, glance)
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
