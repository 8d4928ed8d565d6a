"""A ledger that blurs wherever a swap's would record a miss."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from facedouble.box import Box
from facedouble.compositing.head_path import frames_from
from facedouble.compositing.obscure import obscure_box, obscure_head
from facedouble.jobs.hiding.blurs import HeadBlur
from facedouble.jobs.rendering.ledger import Ledger
from facedouble.jobs.rendering.segments import Findings
from facedouble.jobs.report import Blurred, PersonReport
from facedouble.media import Frame, Plate
from facedouble.surface.maps import ramp
from facedouble.tracking.track import Person, numbers_in, spans

T = TypeVar("T")

_MOST_COVERED = 0.25  # of the mesh; glasses and a fringe cover up to 0.13
_EASE = 5  # frames over which a blur comes in before it is needed, and goes after


class HidingLedger(Ledger):
    def __init__(
        self, people: list[Person], frames: range, heads: list[HeadBlur], boxes: list[tuple[Box, range]]
    ) -> None:
        super().__init__(people, frames)
        self._heads, self._boxes = heads, boxes
        self._reaches = np.array([_reach(head) for head in heads]).reshape(-1, 2)
        for head in heads:
            if head.person:
                self._doubtful[head.person].update(head.full.tolist())

    def finished(self, noted: Iterable[tuple[Frame, T]]) -> Iterator[tuple[Frame, T]]:
        """It holds a few frames back, so that a blur can ease in before a fault that only rendering finds."""
        held: deque[tuple[Frame, T]] = deque()
        for entry in noted:
            held.append(entry)
            if len(held) > _EASE:
                self._blur(held[0][0])
                yield held.popleft()
        while held:
            self._blur(held[0][0])
            yield held.popleft()

    def _wrongly_covered(self, trust: float, covered: float) -> bool:
        """What is taken for cover may be only a shadow on the actor's own face."""
        return covered > _MOST_COVERED

    def _blur(self, frame: Frame) -> None:
        number = frame.number
        for index in np.flatnonzero((self._reaches[:, 0] <= number) & (number <= self._reaches[:, 1])):
            head = self._heads[index]
            showing = self._showing.get(head.person or 0, ())
            faults = (abs(n - number) for n in showing if head.within[0] <= n <= head.within[1])
            if (away := min([frames_from(head.full, number), *faults])) <= _EASE:
                radius, strength = head.path.head(number).radius, float(ramp(away, _EASE + 1, 0))
                obscure_head(frame, head.path.bounds(number), radius, strength)
        for box, frames in self._boxes:
            if number in frames:
                obscure_box(frame, box)

    def reports(self, findings: Findings) -> list[PersonReport]:
        return [PersonReport(one.person, one.swapped, [], one.missed) for one in super().reports(findings)]

    def blurred(self, people: list[PersonReport], plate: Plate) -> list[Blurred]:
        """Every stretch at full strength, in order. `people` are its own reports."""
        obscured = {one.person: numbers_in(one.obscured) for one in people}
        found = [Blurred((frames[0], frames[-1]), box, "region", None) for box, frames in self._boxes]
        for head in self._heads:
            first, last = head.within
            for span in spans(obscured[head.person].intersection(range(first, last + 1)) if head.person else head.full):
                box = head.path.bounds(sum(span) // 2).box(plate.pixel_aspect).within(plate.width, plate.height)
                box = Box(box.x, box.y, max(box.width, 0), max(box.height, 0))
                found.append(Blurred(span, box, "person" if head.person else "detection", head.person))
        return sorted(found, key=lambda blurred: blurred.frames)


def _reach(head: HeadBlur) -> tuple[int, int]:
    """The first and last frames that it may touch."""
    numbers = np.concatenate([head.full, head.path.numbers])
    return max(numbers.min() - _EASE, head.within[0]), min(numbers.max() + _EASE, head.within[1])
