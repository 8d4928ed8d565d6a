"""How stored pixels are turned to stand upright."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from facedouble.box import Box

# EXIF's orientations 1 to 8, as (transpose, flip_x, flip_y).
_EXIF = {
    1: (False, False, False),
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


@dataclass(frozen=True)
class Orientation:
    """The stored picture is transposed first, then mirrored."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def from_exif(cls, tag: int) -> Self:
        return cls(*_EXIF.get(tag, _EXIF[1]))

    @classmethod
    def from_display_matrix(cls, matrix: tuple[int, ...]) -> Self:
        """The nearest quarter turn to FFmpeg's 3 × 3 matrix, which shows (x, y) at (ax + cy, bx + dy)."""
        a, b, _, c, d = matrix[:5]
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def size(self, width: int, height: int) -> tuple[int, int]:
        """A stored size as an upright one, or the other way round."""
        return (height, width) if self.transpose else (width, height)

    def pixel_aspect(self, stored: float) -> float:
        return 1 / stored if self.transpose else stored

    def stored_box(self, box: Box, width: int, height: int) -> Box:
        """Where a box in an upright picture of this size is stored."""
        x = width - box.x - box.width if self.flip_x else box.x
        y = height - box.y - box.height if self.flip_y else box.y
        return Box(y, x, box.height, box.width) if self.transpose else Box(x, y, box.width, box.height)

    def upright(self, stored: np.ndarray) -> np.ndarray:
        return self._flipped(self._transposed(stored))

    def stored(self, upright: np.ndarray) -> np.ndarray:
        return self._transposed(self._flipped(upright))

    def _transposed(self, picture: np.ndarray) -> np.ndarray:
        return cv2.transpose(picture) if self.transpose else picture

    def _flipped(self, picture: np.ndarray) -> np.ndarray:
        if self.flip_x and self.flip_y:
            return cv2.flip(picture, -1)
        return cv2.flip(picture, int(self.flip_x)) if self.flip_x or self.flip_y else picture
