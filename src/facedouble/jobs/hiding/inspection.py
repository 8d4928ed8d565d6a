"""Searches a finished file afresh, and finds what an editor should look at before publishing it."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facedouble.jobs.report import Blurred, Report
from facedouble.jobs.workshop import Workshop
from facedouble.media import Frame, Plate
from facedouble.tracking.detector import same_face
from facedouble.tracking.mesh_network import window_around
from facedouble.tracking.track import Analysis, Span
from facedouble.tracking.tracklets import Tracklet
from facedouble.tracking.window import Window

UNCHANGED = 0.97  # likeness; encoding alone leaves more than this

_OTHER_TILES = 1.2  # the zoom of the second search
_STRETCH = 2.0  # seconds of a face that one entry stands for
_COMPARED = 32  # pixels across the middle of a face


@dataclass(frozen=True)
class Entry:
    frames: Span
    number: int  # the frame to show
    window: Window
    what: str
    likeness: float | None = None  # of the result to the plate there, up to 1


@dataclass(frozen=True)
class Inspection:
    faces: list[Entry]  # the most like the original first
    bare: list[Entry]  # those of them that are unchanged, and nobody's who was left alone
    blurs: list[Entry]
    doubtful: list[Entry]  # the surest first


def inspect(
    plate: Plate, result: Plate, analysis: Analysis, report: Report, dismissed: list[Tracklet], workshop: Workshop
) -> Inspection:
    """`dismissed` is what the job's own search took for clutter. Frames go by the plate's numbers."""
    found = workshop.search(plate, analysis.shots, frames=renumbered(result, plate), zoom=_OTHER_TILES)
    faces = [tracklet for tracklet in found if tracklet.is_face]
    likeness = _likenesses(faces, workshop.counted("Comparing", both(plate, result), analysis.frames))
    entries = [entry for face in faces for entry in _likest(face, likeness[face], plate.rate)]
    entries = sorted((_named(entry, analysis, report) for entry in entries), key=lambda entry: -(entry.likeness or 0))
    bare = [e for e in entries if (e.likeness or 0) > UNCHANGED and not e.what.endswith("left alone")]
    doubtful = [tracklet for tracklet in found if not tracklet.is_face]
    doubtful += [one for one in dismissed if not any(_coincide(one, other) for other in found)]
    doubtful.sort(key=lambda tracklet: -tracklet.detections[tracklet.surest].odds)
    return Inspection(entries, bare, [_blur(one, plate) for one in report.blurred], list(map(_doubt, doubtful)))


def renumbered(result: Plate, plate: Plate) -> Iterator[Frame]:
    """A video made from a sequence counts its frames from 0."""
    for number, frame in enumerate(result.frames(), plate.first):
        frame.number = number
        yield frame


def both(plate: Plate, result: Plate) -> Iterator[tuple[Frame, Frame]]:
    return zip(plate.frames(), result.frames(), strict=False)


def _likenesses(faces: list[Tracklet], pairs: Iterable[tuple[Frame, Frame]]) -> dict[Tracklet, dict[int, float]]:
    on_frame: dict[int, list[Tracklet]] = {}
    for face in faces:
        for number in face.detections:
            on_frame.setdefault(number, []).append(face)
    found: dict[Tracklet, dict[int, float]] = {face: {} for face in faces}
    for before, after in pairs:
        for face in on_frame.get(before.number, ()):
            window = face.detections[before.number].window
            found[face][before.number] = float(_features(before, window) @ _features(after, window))
    return found


def _features(frame: Frame, window: Window) -> np.ndarray:
    """A unit vector of the face's middle, less its light."""
    middle = replace(window, side=window.side / 2).cut(frame, _COMPARED)
    grey = cv2.cvtColor(middle, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = (grey - cv2.GaussianBlur(grey, (0, 0), 2)).ravel()
    return detail / (np.linalg.norm(detail) + 1e-6)


def _likest(face: Tracklet, likeness: dict[int, float], rate: float) -> Iterator[Entry]:
    for _, group in itertools.groupby(likeness, lambda number: (number - face.shot[0]) // (_STRETCH * rate)):
        numbers = list(group)
        number = max(numbers, key=likeness.__getitem__)
        yield Entry((numbers[0], numbers[-1]), number, face.detections[number].window, "A face", likeness[number])


def _named(entry: Entry, analysis: Analysis, report: Report) -> Entry:
    for person in analysis.people:
        tracks = (track for track in person.tracks if entry.number in track.numbers)
        if any(same_face(window_around(track.mesh_at(entry.number)), entry.window) for track in tracks):
            return replace(
                entry, what=f"Person {person.number}" + ", left alone" * (person.number in report.left_alone)
            )
    return entry


def _coincide(one: Tracklet, other: Tracklet) -> bool:
    seen = other.detections.get(one.surest)
    return seen is not None and same_face(seen.window, one.detections[one.surest].window)


def _blur(blurred: Blurred, plate: Plate) -> Entry:
    x, y, width, height = np.multiply(blurred.box, [plate.pixel_aspect, 1] * 2).tolist()
    what = {"person": f"Person {blurred.person}", "detection": "A possible face", "region": "A region"}[blurred.cause]
    return Entry(
        blurred.frames, sum(blurred.frames) // 2, Window(x + width / 2, y + height / 2, max(width, height, 1)), what
    )


def _doubt(tracklet: Tracklet) -> Entry:
    numbers = list(tracklet.detections)
    return Entry((numbers[0], numbers[-1]), tracklet.surest, tracklet.detections[tracklet.surest].window, "A detection")
