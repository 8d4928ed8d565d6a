"""A rectangle of whole pixels."""

import math
from typing import NamedTuple, Self

import numpy as np


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def around(cls, points: np.ndarray, margin: float = 0.0) -> Self:
        """The smallest box that holds `points` (n × 2 or more, x first) with `margin` pixels to spare."""
        x, y = points[:, 0], points[:, 1]
        left, top = math.floor(x.min() - margin), math.floor(y.min() - margin)
        return cls(left, top, math.ceil(x.max() + margin) - left + 1, math.ceil(y.max() + margin) - top + 1)

    @property
    def empty(self) -> bool:
        return self.width <= 0 or self.height <= 0

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def within(self, width: int, height: int) -> "Box":
        """The part of the box that lies in a picture of this size."""
        left, top = max(self.x, 0), max(self.y, 0)
        return Box(left, top, min(self.x + self.width, width) - left, min(self.y + self.height, height) - top)
