"""The models that a job needs, loaded once, and the first pass that uses them."""

import functools
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from facedouble.aliases import Progress
from facedouble.cluster import Crew, Kit
from facedouble.cluster.remaking import plate_again
from facedouble.cluster.sameness import check_model
from facedouble.errors import InputError
from facedouble.jobs.moments import Moment
from facedouble.jobs.recogniser_trial import try_out
from facedouble.media import DamagedPlateError, Frame, Plate, read_picture
from facedouble.memory import give_back_memory
from facedouble.overlap import ahead
from facedouble.provenance import Guard, guard
from facedouble.tracking import cache
from facedouble.tracking.analysis import Shot, analyse, track_shots
from facedouble.tracking.cover import CoverNetwork
from facedouble.tracking.cuts import mark_cuts
from facedouble.tracking.finder import Finder
from facedouble.tracking.full_search import FullSearch
from facedouble.tracking.mesh_network import Sighting
from facedouble.tracking.recogniser import OnnxRecogniser, Recogniser, default_recogniser
from facedouble.tracking.sweep import sweep
from facedouble.tracking.track import Analysis, Span, Track
from facedouble.tracking.tracklets import Tracklet, find_tracklets
from facedouble.weights.table import MODELS

T = TypeVar("T")

_SWEPT_AHEAD = 8  # frames; the detector's work comes in bursts
_BYSTANDER = 0.3  # a face this much smaller than a portrait's subject is in its background

log = logging.getLogger("facedouble")


class Workshop:
    def __init__(self, recogniser: Recogniser | None = None, progress: Progress | None = None) -> None:
        self._recogniser, self._progress = recogniser, progress

    # Models load on first use, so that a misspelt file name is reported before anything is fetched.
    @functools.cached_property
    def _guard(self) -> Guard:
        return Guard()

    @functools.cached_property
    def finder(self) -> Finder:
        return Finder()

    @property
    def cover(self) -> CoverNetwork:
        return self.finder.cover

    @functools.cached_property
    def recogniser(self) -> Recogniser | None:
        if self._recogniser:
            return self._recogniser
        found = default_recogniser()
        if isinstance(found, OnnxRecogniser) and found.path.name == MODELS["recogniser"].substitute:
            try_out(found)
        return found

    def again(self) -> Callable[[], "Workshop"]:
        return functools.partial(
            _workers_own, self._recogniser, self.recogniser.same_person if self.recogniser else None
        )

    def check(self, frame: Frame, what: str) -> None:
        shrink = min(1.0, guard.SIZE / max(frame.width * frame.pixel_aspect, frame.height))
        size = max(1, round(frame.width * frame.pixel_aspect * shrink)), max(1, round(frame.height * shrink))
        self._guard.check(frame.view(frame.box, size), what)

    def portrait(self, path: Path) -> tuple[Frame, Sighting]:
        """A picture that has passed the guard, and its one face."""
        picture = read_picture(path)
        self.check(picture, str(path))
        found = self.finder.everyone(picture)
        if not found:
            raise InputError(f"{path}: no face was found in it. Use a sharp picture of one face, seen from the front.")
        if (count := sum(other.window.side > _BYSTANDER * found[0].window.side for other in found)) > 1:
            raise InputError(f"{path}: it shows {count} faces. Crop it to the one that you mean.")
        return picture, found[0]

    def notes(self) -> list[str]:
        if self.recogniser:
            return []
        return [
            "No recogniser is at hand (see `facedouble models`), so a person is known again only in the same set-up."
        ]

    def counter(self, stage: str, total: int, done: int = 0) -> Callable[[], None]:
        """Call it after each frame."""
        counts = itertools.count(done + 1)

        def count() -> None:
            if self._progress:
                self._progress(stage, now := next(counts), max(total, now))

        return count

    def counted(self, stage: str, frames: Iterable[T], total: int) -> Iterator[T]:
        count = self.counter(stage, total)
        for frame in frames:
            yield frame
            count()

    def analyse(
        self,
        plate: Plate,
        colorspace: str | None,
        end: Moment | None = None,
        keep: bool = True,
        crew: Crew | None = None,
    ) -> Analysis:
        """The first pass. A plate that breaks after `end` is taken to stop there. The guard sees it, cached or not."""
        entry = cache.entry_for(plate, colorspace, self.recogniser and self.recogniser.name)
        damage: list[DamagedPlateError] = []
        frames = self.counted("Tracking", _until_damage(plate, damage), plate.expected_frames)
        if analysis := cache.load(entry):
            starts = {first for first, _ in analysis.shots}
            for _ in self._guarded(plate, ((frame, frame.number in starts) for frame in frames)):
                pass
            return analysis
        crew, later = crew or Crew(), list[range]()
        with ahead(self._guarded(plate, mark_cuts(frames))) as marked:
            # Workers can seek only once the plate has been read through. Meanwhile, its first shot is tracked here.
            shots = self._tracked(plate, _first_shot(marked, later) if crew.remote else marked)
        kit = Kit(plate.files, remade=[plate_again(plate, colorspace)])
        shared = crew.share(functools.partial(self._tracked_alone, plate), sorted(later, key=len, reverse=True), kit)
        analysis = analyse(plate, [*shots, *self.counted("Tracking shots", shared, len(later))], self.recogniser)
        give_back_memory()
        if damage and not (end and end.number(analysis) < damage[0].frame):
            raise damage[0]
        if damage:
            log.warning("%s is damaged at frame %d, so the output ends there.", plate.path, damage[0].frame)
        elif keep:
            cache.store(entry, analysis)
        return analysis

    def search(
        self,
        plate: Plate,
        shots: list[Span],
        tracks: Sequence[Track] = (),
        frames: Iterable[Frame] | None = None,
        zoom: float = 1.0,
    ) -> list[Tracklet]:
        """Whatever may be a face and is on none of the `tracks`, in the plate or these `frames`. It is never cached."""
        search = FullSearch(self.finder, plate.kind == "still", zoom)
        with ahead(self.counted("Searching", frames or plate.frames(), plate.expected_frames)) as decoded:
            return find_tracklets(decoded, shots, plate.rate, search, tracks)

    def _tracked(self, plate: Plate, marked: Iterable[tuple[Frame, bool]]) -> list[Shot]:
        with ahead(sweep(marked), _SWEPT_AHEAD) as swept:
            return list(track_shots(plate, swept, self.finder, self.recogniser))

    def _tracked_alone(self, plate: Plate, shots: Iterable[range]) -> Iterator[Shot]:
        for numbers in shots:
            with ahead(itertools.islice(plate.frames(numbers.start), len(numbers))) as frames:
                yield from self._tracked(plate, ((frame, frame.number == numbers.start) for frame in frames))

    def _guarded(self, plate: Plate, marked: Iterable[tuple[Frame, bool]]) -> Iterator[tuple[Frame, bool]]:
        """Checks the first frame of every shot, and at least one frame a second."""
        checked = 0.0
        for frame, starts_shot in marked:
            if starts_shot or frame.time - checked > 1 - 0.5 / plate.rate:
                self.check(frame, f"{plate.path}, frame {frame.number}")
                checked = frame.time
            yield frame, starts_shot


_on_this_worker: list[Workshop] = []  # a worker lives for one command, and loads its models once


def _workers_own(given: Recogniser | None, threshold: float | None) -> Workshop:
    """`threshold` is that of the command's recogniser, which tells the kinds apart."""
    if not _on_this_worker:
        workshop = Workshop(given)
        check_model("recogniser", workshop.recogniser and workshop.recogniser.same_person, threshold)
        _on_this_worker.append(workshop)
    return _on_this_worker[0]


def _first_shot(marked: Iterable[tuple[Frame, bool]], later: list[range]) -> Iterator[tuple[Frame, bool]]:
    """It reads on to the end, and lists the other shots in `later`."""
    for index, (frame, starts_shot) in enumerate(marked):
        if index and starts_shot:
            later.append(range(frame.number, frame.number + 1))
        elif later:
            later[-1] = range(later[-1].start, frame.number + 1)
        else:
            yield frame, starts_shot


def _until_damage(plate: Plate, damage: list[DamagedPlateError]) -> Iterator[Frame]:
    try:
        yield from plate.frames()
    except DamagedPlateError as error:
        if error.frame <= plate.first:
            raise
        damage.append(error)
