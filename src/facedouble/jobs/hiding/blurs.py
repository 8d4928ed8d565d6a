"""Which heads are blurred on which frames, as far as the first pass can tell."""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from facedouble.compositing.head_path import HeadPath
from facedouble.tracking.track import Analysis, Person, Span, Track, numbers_in
from facedouble.tracking.tracklets import LONGEST_GAP, Tracklet

_PROFILE = 55.0  # degrees of yaw past which the actor's own silhouette is most of what shows
_SHORTEST_CLEARING = 13  # frames; the blur is not lifted for less, as it would strobe
_HELD = 0.2  # seconds before and after its detections, as a face shows in part before it can be detected


@dataclass(frozen=True, eq=False)
class HeadBlur:
    path: HeadPath
    full: np.ndarray  # the frames on which it is at full strength, in order
    within: Span  # it never crosses a cut
    person: int | None = None


def blurs_of_person(person: Person, analysis: Analysis, rate: float, swapped: bool) -> Iterator[HeadBlur]:
    """One for each of their shots, even with no frames, as rendering may yet find a need for it."""
    doubtful, by_shot = numbers_in(person.doubtful), dict[Span, list[Track]]()
    for track in person.tracks:
        shot = analysis.shots[bisect.bisect(analysis.shots, track.first, key=lambda shot: shot[0]) - 1]
        by_shot.setdefault(shot, []).append(track)
    for shot, tracks in by_shot.items():
        full = {number for track in tracks for number in (_risky(track) if swapped else track.numbers)}
        full |= doubtful.intersection(range(shot[0], shot[1] + 1))
        yield HeadBlur(HeadPath.of_tracks(tracks, rate), np.array(sorted(full), int), shot, person.number)


def blur_of_tracklet(tracklet: Tracklet, rate: float) -> HeadBlur:
    path = HeadPath.of_windows({number: seen.window for number, seen in tracklet.detections.items()}, rate)
    held, (first, last) = max(round(_HELD * rate), 1), tracklet.shot
    # A gap that was short enough to link is filled. In a longer one, a track had the face.
    pieces = np.split(path.numbers, 1 + np.flatnonzero(np.diff(path.numbers) > LONGEST_GAP * rate))
    full = numbers_in((max(piece[0] - held, first), min(piece[-1] + held, last)) for piece in pieces)
    return HeadBlur(path, np.array(sorted(full)), tracklet.shot)


def _risky(track: Track) -> list[int]:
    """The frames on which a swap is good enough for a film, but not for someone's safety."""
    risky = ((track.trust < 0.5) | (np.abs(track.pose.angles[:, 0]) > _PROFILE)).astype(np.uint8)
    closed = cv2.morphologyEx(risky[None], cv2.MORPH_CLOSE, np.ones((1, _SHORTEST_CLEARING)))
    return (track.first + np.flatnonzero(closed)).tolist()
