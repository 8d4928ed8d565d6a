"""Links the full search's detections from frame to frame, and says which of the tracklets are faces."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from facedouble.media import Frame
from facedouble.tracking.detector import Detection
from facedouble.tracking.full_search import FullSearch
from facedouble.tracking.mesh_network import window_around
from facedouble.tracking.track import Span, Track
from facedouble.tracking.window import Window

LONGEST_GAP = 0.5  # seconds without a detection, over which a tracklet goes on

# Log-odds. A video gives clutter many tries, so there a faint detection needs others to back it.
_SURE = 2.0  # one is enough
_STEADY, _STEADY_COUNT = 1.0, 3
_IN_A_STILL = -1.0
_REACH, _REACH_A_FRAME = 0.4, 0.05  # windows by which a face may have moved, and for each frame that it went unseen
_GROWTH = 2.0  # times, between two detections of one face


@dataclass(eq=False)
class Tracklet:
    """Detections of one thing in one shot, on frames where no track has it."""

    shot: Span
    detections: dict[int, Detection] = field(default_factory=dict)  # by frame, in order
    joins_track: bool = False  # it leads into a track, or out of one

    @property
    def is_face(self) -> bool:
        odds = np.array([detection.odds for detection in self.detections.values()])
        if self.shot[1] - self.shot[0] + 1 < _STEADY_COUNT:
            return bool(odds.max() > _IN_A_STILL)
        return bool(self.joins_track or odds.max() > _SURE or (odds > _STEADY).sum() >= _STEADY_COUNT)

    @property
    def surest(self) -> int:
        """A frame's number."""
        return max(self.detections, key=lambda number: self.detections[number].odds)


@dataclass(eq=False)
class _Open:
    tracklet: Tracklet
    number: int
    window: Window


def find_tracklets(
    frames: Iterable[Frame], shots: Sequence[Span], rate: float, search: FullSearch, tracks: Sequence[Track] = ()
) -> list[Tracklet]:
    """In order of appearance. A face is left out wherever one of the `tracks` really saw it."""
    starts = {shot[0]: shot for shot in shots}
    found: dict[Tracklet, None] = {}
    for frame in frames:
        number = frame.number
        if number in starts:
            shot, going = starts[number], list[_Open]()
            in_shot = [track for track in tracks if shot[0] <= track.first <= shot[1]]
        seen = (track for track in in_shot if number in track.numbers and track.trust[number - track.first] > 0)
        known = [window_around(track.mesh_at(number)) for track in seen]
        going = [one for one in going if number - one.number <= max(LONGEST_GAP * rate, 1)]
        detections = [*(Detection(window, math.inf) for window in known), *search(frame, number in starts, known)]
        for detection, tracklet in _linked(detections, going, number, shot):
            if detection.odds == math.inf:
                tracklet.joins_track = True
            else:
                tracklet.detections[number] = detection
                found[tracklet] = None
    return list(found)


def _linked(
    detections: list[Detection], going: list[_Open], number: int, shot: Span
) -> Iterator[tuple[Detection, Tracklet]]:
    """Each in turn takes the nearest tracklet that is still free, or starts one."""
    for detection in detections:
        window = detection.window
        misses = {one: _miss(one.window, window, number - one.number) for one in going if one.number < number}
        nearest = min(misses, key=misses.__getitem__, default=None)
        if nearest is None or misses[nearest] > 1:
            going.append(nearest := _Open(Tracklet(shot), number, window))
        nearest.number, nearest.window = number, window
        yield detection, nearest.tracklet


def _miss(before: Window, after: Window, frames: int) -> float:
    """Under 1 is near enough."""
    smaller, larger = sorted((before.side, after.side))
    moved = math.hypot(before.x - after.x, before.y - after.y) / larger
    return moved / (_REACH + _REACH_A_FRAME * frames) if larger < _GROWTH * smaller else math.inf
