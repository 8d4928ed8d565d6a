"""Keeps account, frame by frame, of who was swapped and who may still show."""

from collections import defaultdict

import numpy as np

from facedouble.compositing.obscure import obscure, whereabouts
from facedouble.jobs.rendering import Drawn, Part
from facedouble.jobs.report import PersonReport
from facedouble.media import Frame
from facedouble.surface import landmarks
from facedouble.tracking.track import Person, numbers_in, spans

_SAFE_BRIDGE = 4  # frames from a real sighting; a mesh guessed from further may have slid off the face
_PROFILE = 55.0  # degrees of yaw past which the actor's own silhouette is most of what shows


class Ledger:
    """With `hiding`, it also obscures the head wherever it would have recorded a miss."""

    def __init__(self, parts: list[Part], frames: range, rate: float, hiding: bool) -> None:
        self._rate, self._hiding = rate, hiding
        self._people = sorted({part.person for part in parts}, key=lambda person: person.number)
        self._doubtful = {person: {n for n in numbers_in(person.doubtful) if n in frames} for person in self._people}
        self._swapped: dict[Person, list[int]] = defaultdict(list)

    def note(self, frame: Frame, drawn: list[Drawn]) -> None:
        for one in drawn:
            self._swapped[one.part.person].append(frame.number)
            if self._may_show(one):
                self._doubtful[one.part.person].add(frame.number)
        for person in self._people if self._hiding else ():
            if frame.number in self._doubtful[person]:
                for circle in whereabouts(person, frame.number, self._rate):
                    obscure(frame, *circle)

    def _may_show(self, drawn: Drawn) -> bool:
        track, crop = drawn.part.role.track, drawn.crop
        index = crop.number - track.first
        x, y = np.round(crop.pixels(crop.mesh)[: landmarks.SKIN_COUNT, :2]).astype(int).T
        inside = (x >= 0) & (y >= 0) & (x < crop.box.width) & (y < crop.box.height)
        bare = 1 - crop.cover[y[inside], x[inside]]
        if track.trust[index] > 0.9 and bare.sum() < 0.6 * inside.sum():
            return True  # plainly a face, yet taken for something in front of one, and so left as it was
        if self._hiding:
            return track.trust[index] < 0.5 or abs(track.pose.angles[index, 0]) > _PROFILE
        guessed = not track.trust[max(index - _SAFE_BRIDGE, 0) : index + _SAFE_BRIDGE + 1].any()
        return guessed and bare.sum() > 0.25 * len(x)

    def reports(self) -> list[PersonReport]:
        reports = []
        for person in self._people:
            doubtful = self._doubtful[person]
            swapped = spans(number for number in self._swapped[person] if number not in doubtful)
            missed, obscured = ([], spans(doubtful)) if self._hiding else (spans(doubtful), [])
            reports.append(PersonReport(person.number, swapped, missed, obscured))
        return reports
