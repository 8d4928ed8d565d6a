"""A turned square of a frame, cut out at the size that a network takes."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.media import Frame


@dataclass(frozen=True)
class Window:
    """In shown pixels: the frame's own, with x stretched by its pixel aspect. Pixel centres are whole numbers."""

    x: float
    y: float
    side: float
    roll: float = 0.0  # radians, clockwise

    def to_frame(self, size: int) -> np.ndarray:
        """The 2 × 3 matrix from the pixels of a cut-out `size` wide to shown pixels."""
        cos, sin = self.side / size * math.cos(self.roll), self.side / size * math.sin(self.roll)
        middle = (size - 1) / 2
        return np.array([[cos, -sin, self.x - (cos - sin) * middle], [sin, cos, self.y - (sin + cos) * middle]])

    def to_cut_out(self, size: int) -> np.ndarray:
        return cv2.invertAffineTransform(self.to_frame(size))

    def cut(self, frame: Frame, size: int, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """The window as uint8 RGB, size × size."""
        matrix = self.to_frame(size) / [[frame.pixel_aspect], [1]]
        corners = transform(matrix, np.array([[0, 0], [0, size], [size, 0], [size, size]]) - 0.5)
        box = Box.around(corners, 1).within(frame.width, frame.height)
        if box.empty:
            return np.zeros((size, size, 3), np.uint8)
        # Shrink first, which is quick and does not alias; the turn then needs only plain interpolation.
        shrink = min(1.0, size / self.side)
        width, height = max(1, round(box.width * shrink)), max(1, round(box.height * shrink))
        scale = np.array([width / box.width, height / box.height])
        matrix[:, 2] += 0.5 - np.array([box.x, box.y])
        matrix *= scale[:, None]
        matrix[:, 2] -= 0.5
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(frame.view(box, (width, height)), matrix, (size, size), flags=flags, borderMode=border)


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Applies a 2 × 3 matrix to the x and y of `points` (... × 2 or more)."""
    return points[..., :2] @ matrix[:, :2].T + matrix[:, 2]
