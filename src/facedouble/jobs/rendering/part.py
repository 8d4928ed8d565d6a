"""What the renderer is given for each track, and what it gives back for each frame."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facedouble.engines.interface import Patch, Role
from facedouble.keyframing.supplied import Edits
from facedouble.tracking.crop import Crop
from facedouble.tracking.track import Person


@dataclass(frozen=True, eq=False)
class Part:
    """A role, with what the engine need not know of it."""

    person: Person
    role: Role
    numbers: Sequence[int]  # the frames to draw, in order
    edits: Edits | None = None
    retouched: bool = False
    grayscale: bool = False

    def between(self, first: int, last: int) -> "Part":
        kept = slice(bisect.bisect_left(self.numbers, first), bisect.bisect(self.numbers, last))
        return replace(self, numbers=self.numbers[kept])

    @property
    def supplied(self) -> list[int]:
        """The supplied keyframes that bear on `numbers`."""
        numbers = self.edits.numbers(self.role.track, self.role.keyframes) if self.edits else []
        return numbers[max(bisect.bisect(numbers, self.numbers[0]) - 1, 0) :]


@dataclass(frozen=True)
class Drawn:
    """One face on one frame."""

    part: Part
    crop: Crop
    patch: Patch
    matte: np.ndarray  # over the crop's box
