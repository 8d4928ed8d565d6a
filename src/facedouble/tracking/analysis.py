"""The first pass: cuts, tracks and people, with the guard looking on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from facedouble.errors import InputError
from facedouble.media import Plate
from facedouble.tracking.finder import Finder
from facedouble.tracking.joining import Actor, Stage, join
from facedouble.tracking.people import gather
from facedouble.tracking.recogniser import Recogniser
from facedouble.tracking.shelf import Shelf
from facedouble.tracking.shot_tracker import ShotTracker
from facedouble.tracking.sweep import Swept
from facedouble.tracking.track import Analysis, Span


@dataclass(frozen=True)
class Shot:
    span: Span
    actors: list[Actor]
    times: list[float]  # of each frame


def track_shots(plate: Plate, swept: Iterable[Swept], finder: Finder, recogniser: Recogniser | None) -> Iterator[Shot]:
    """A shot comes out the same whichever others are tracked with it."""
    tracker, shelf = None, Shelf()
    first, times = 0, list[float]()

    def finished(tracker: ShotTracker) -> Shot:
        span = first, first + len(times) - 1
        stage = Stage(span, plate.width * plate.pixel_aspect, plate.height, plate.rate, shelf)
        return Shot(span, join(tracker.finish(span[1]), stage, recogniser), times)

    for step in swept:
        if step.starts_shot or tracker is None:
            if tracker:
                yield finished(tracker)
            tracker, first, times = ShotTracker(finder, recogniser, step.frame), step.frame.number, []
        times.append(step.frame.time)
        tracker.add(step.frame, step.candidates)
        if later := tracker.dissolved():
            del times[-len(later) :]
            yield finished(tracker)
            tracker, first, times = ShotTracker(finder, recogniser, later[0]), later[0].number, []
            for frame in later:
                times.append(frame.time)
                tracker.add(frame, finder.candidates(frame) if frame is later[-1] else [])  # it follows each face back
    if tracker:
        yield finished(tracker)


def analyse(plate: Plate, tracked: Iterable[Shot], recogniser: Recogniser | None) -> Analysis:
    """The shots may come in any order."""
    if not (shots := sorted(tracked, key=lambda shot: shot.span)):
        raise InputError(f"{plate.path}: it has no frames. Check the file.")
    people = gather([actor for shot in shots for actor in shot.actors], plate, recogniser)
    return Analysis([shot.span for shot in shots], people, np.concatenate([shot.times for shot in shots]))
