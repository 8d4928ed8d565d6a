"""A rectangle of whole pixels."""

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
        left, top = np.floor(points[:, :2].min(axis=0) - margin)
        right, bottom = np.ceil(points[:, :2].max(axis=0) + margin)
        return cls(int(left), int(top), int(right - left) + 1, int(bottom - top) + 1)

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
