"""Keeps account, frame by frame, of who was swapped and who may still show."""

from collections import defaultdict

import cv2
import numpy as np

from facedouble.compositing.obscure import obscure, whereabouts
from facedouble.jobs.rendering.part import Drawn, Part
from facedouble.jobs.rendering.segments import Findings
from facedouble.jobs.report import PersonReport
from facedouble.media import Frame
from facedouble.surface import landmarks
from facedouble.tracking.track import Span, Track, numbers_in, spans

_SAFE_BRIDGE = 4  # frames from a real sighting; a mesh guessed from further may have slid off the face
_PROFILE = 55.0  # degrees of yaw past which the actor's own silhouette is most of what shows
_SHORTEST_CLEARING = 13  # frames; the blur is not lifted for less, as it would strobe


class Ledger:
    """With `hiding`, it also obscures the head wherever it would have recorded a miss."""

    def __init__(self, parts: list[Part], frames: range, rate: float, hiding: bool) -> None:
        self._rate, self._hiding = rate, hiding
        self._people = sorted({part.person for part in parts}, key=lambda person: person.number)
        self._doubtful = {person: {n for n in numbers_in(person.doubtful) if n in frames} for person in self._people}
        for part in parts if hiding else ():
            self._doubtful[part.person].update(_risky(part.role.track))
        self._swapped: dict[int, list[int]] = defaultdict(list)  # by person, since the last hand-over
        self._showing: dict[int, set[int]] = defaultdict(set)

    def note(self, frame: Frame, drawn: list[Drawn]) -> None:
        for one in drawn:
            self._swapped[one.part.person.number].append(frame.number)
            if self._may_show(one):
                self._showing[one.part.person.number].add(frame.number)
        for person in self._people if self._hiding else ():
            if frame.number in self._doubtful[person] or frame.number in self._showing.get(person.number, ()):
                obscure(frame, *whereabouts(person, frame.number, self._rate))

    def _may_show(self, drawn: Drawn) -> bool:
        track, crop = drawn.part.role.track, drawn.crop
        index = crop.number - track.first
        x, y = np.round(crop.pixels(crop.mesh)[: landmarks.SKIN_COUNT, :2]).astype(int).T
        inside = (x >= 0) & (y >= 0) & (x < crop.box.width) & (y < crop.box.height)
        bare = 1 - crop.cover[y[inside], x[inside]]
        if track.trust[index] > 0.9 and bare.sum() < 0.6 * inside.sum():
            return True  # plainly a face, yet taken for something in front of one, and so left as it was
        guessed = not track.trust[max(index - _SAFE_BRIDGE, 0) : index + _SAFE_BRIDGE + 1].any()
        return guessed and bare.sum() > 0.25 * len(x)

    def hand_over(self) -> Findings:
        """What was noted since the last call."""
        return [
            (person, spans(self._swapped.pop(person)), spans(self._showing.pop(person, ())))
            for person in [*self._swapped]
        ]

    def reports(self, findings: Findings) -> list[PersonReport]:
        drawn, showing = defaultdict[int, list[Span]](list), defaultdict[int, list[Span]](list)
        for number, swapped, shown in findings:
            drawn[number] += swapped
            showing[number] += shown
        reports = []
        for person in self._people:
            doubtful = self._doubtful[person] | numbers_in(showing[person.number])
            swapped = spans(numbers_in(drawn[person.number]) - doubtful)
            missed, obscured = ([], spans(doubtful)) if self._hiding else (spans(doubtful), [])
            reports.append(PersonReport(person.number, swapped, missed, obscured))
        return reports


def _risky(track: Track) -> list[int]:
    """The frames on which a swap is good enough for a film, but not for someone's safety."""
    risky = ((track.trust < 0.5) | (np.abs(track.pose.angles[:, 0]) > _PROFILE)).astype(np.uint8)
    closed = cv2.morphologyEx(risky[None], cv2.MORPH_CLOSE, np.ones((1, _SHORTEST_CLEARING)))
    return (track.first + np.flatnonzero(closed)).tolist()
