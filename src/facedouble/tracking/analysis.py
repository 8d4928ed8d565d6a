"""The first pass: cuts, tracks and people, with the guard looking on."""

from collections.abc import Iterable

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


def analyse(plate: Plate, swept: Iterable[Swept], finder: Finder, recogniser: Recogniser | None) -> Analysis:
    shots: list[Span] = []
    actors: list[Actor] = []
    times: list[float] = []
    tracker, shelf = None, Shelf()

    def finish_shot() -> None:
        if tracker:
            stage = Stage(shots[-1], plate.width * plate.pixel_aspect, plate.height, plate.rate, shelf)
            actors.extend(join(tracker.finish(), stage, recogniser))

    for step in swept:
        frame = step.frame
        if step.starts_shot or tracker is None:
            finish_shot()
            tracker = ShotTracker(finder, recogniser, frame)
            shots.append((frame.number, frame.number))
        shots[-1] = (shots[-1][0], frame.number)
        times.append(frame.time)
        tracker.add(frame, step.candidates)
    finish_shot()
    if not shots:
        raise InputError(f"{plate.path}: it has no frames. Check the file.")
    return Analysis(shots, gather(actors, plate, recogniser), np.array(times))
