"""Keeps account, frame by frame, of who was swapped and who may still show."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from facedouble.jobs.rendering.part import Drawn
from facedouble.jobs.rendering.segments import Findings
from facedouble.jobs.report import PersonReport
from facedouble.media import Frame
from facedouble.surface import landmarks
from facedouble.tracking.track import Person, Span, numbers_in, spans

T = TypeVar("T")

_SAFE_BRIDGE = 4  # frames from a real sighting; a mesh guessed from further may have slid off the face


class Ledger:
    def __init__(self, people: Iterable[Person], frames: range) -> None:
        self._doubtful = {
            person.number: {n for n in numbers_in(person.doubtful) if n in frames} for person in set(people)
        }
        self._swapped: dict[int, list[int]] = defaultdict(list)  # by person, since the last hand-over
        self._showing: dict[int, set[int]] = defaultdict(set)

    def note(self, frame: Frame, drawn: list[Drawn]) -> None:
        for one in drawn:
            self._swapped[one.part.person.number].append(frame.number)
            if self._may_show(one):
                self._showing[one.part.person.number].add(frame.number)

    def finished(self, noted: Iterable[tuple[Frame, T]]) -> Iterator[tuple[Frame, T]]:
        """One segment's frames as they are to be written, each with whatever it came with."""
        return iter(noted)

    def _may_show(self, drawn: Drawn) -> bool:
        track, crop = drawn.part.role.track, drawn.crop
        index = crop.number - track.first
        x, y = np.round(crop.pixels(crop.mesh)[: landmarks.SKIN_COUNT, :2]).astype(int).T
        inside = (x >= 0) & (y >= 0) & (x < crop.box.width) & (y < crop.box.height)
        bare = 1 - crop.cover[y[inside], x[inside]]
        if self._wrongly_covered(float(track.trust[index]), 1 - float(bare.mean()) if len(bare) else 0):
            return True
        guessed = not track.trust[max(index - _SAFE_BRIDGE, 0) : index + _SAFE_BRIDGE + 1].any()
        return guessed and bare.sum() > 0.25 * len(x)

    def _wrongly_covered(self, trust: float, covered: float) -> bool:
        """Plainly a face, yet taken for something in front of one, and so left as it was."""
        return (trust > 0.9 and covered > 0.4) or trust * covered > 0.45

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
        for person in sorted(self._doubtful):
            doubtful = self._doubtful[person] | numbers_in(showing[person])
            reports.append(PersonReport(person, spans(numbers_in(drawn[person]) - doubtful), spans(doubtful), []))
        return reports
