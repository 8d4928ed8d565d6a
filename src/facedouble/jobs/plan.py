"""What lies between the two passes: who is drawn on which frames, with which face."""

from dataclasses import dataclass
from typing import Self

from facedouble.jobs.casting.parts import Casting
from facedouble.jobs.moments import frames_between
from facedouble.jobs.order import Order
from facedouble.jobs.rendering.part import Part
from facedouble.tracking.track import Analysis


@dataclass(frozen=True)
class Plan:
    analysis: Analysis
    frames: range  # from --start to --end; the others pass through
    parts: list[Part]

    @classmethod
    def of(cls, analysis: Analysis, order: Order, casting: Casting) -> Self:
        frames = frames_between(order.start, order.end, analysis)
        return cls(analysis, frames, casting.parts(analysis, frames))

    @property
    def keyframes(self) -> list[int]:
        return sorted({n for part in self.parts for n in part.supplied or part.role.keyframes if n in self.frames})

    @property
    def left_alone(self) -> list[int]:
        """The people who are in view and were not chosen."""
        chosen = {part.person for part in self.parts}
        return [p.number for p in self.analysis.people if p not in chosen and p.shows_in(self.frames)]
