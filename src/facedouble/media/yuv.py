"""Planar Y'CbCr samples of any depth and subsampling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numba import njit

from facedouble.box import Box
from facedouble.media.samples import resize

# Luma's shares of red and blue, by the matrix codes of ITU-T H.273.
BT709, BT601 = 1, 6
LUMA_WEIGHTS = {
    BT709: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    BT601: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
    10: (0.2627, 0.0593),
}


@dataclass(frozen=True)
class YuvLayout:
    """What all of a video's frames share."""

    width: int
    height: int
    bits: int
    chroma_step: tuple[int, int]  # pixels to a chroma sample, across and down
    matrix: int
    full_range: bool
    interlaced: bool = False

    @cached_property
    def from_rgb(self) -> np.ndarray:
        """The 3 × 4 affine map from R'G'B' to codes."""
        red, blue = LUMA_WEIGHTS[self.matrix]
        luma = np.array([red, 1 - red - blue, blue])
        rows = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
        unit = 2 ** (self.bits - 8)
        spans = np.full(3, 2**self.bits - 1) if self.full_range else np.array([219, 224, 224]) * unit
        offsets = np.array([0 if self.full_range else 16, 128, 128]) * unit
        return np.column_stack([rows * spans[:, None], offsets]).astype(np.float32)

    @cached_property
    def to_rgb(self) -> np.ndarray:
        return np.linalg.inv(np.vstack([self.from_rgb, [0, 0, 0, 1]]))[:3].astype(np.float32)

    @cached_property
    def chroma_columns(self) -> np.ndarray:
        """For each column of pixels, its column of chroma."""
        return np.arange(self.width, dtype=np.uint32) // self.chroma_step[0]

    @cached_property
    def chroma_rows(self) -> np.ndarray:
        rows, step = np.arange(self.height, dtype=np.uint32), self.chroma_step[1]
        if not self.interlaced:
            return rows // step
        # Each field has rows of chroma to itself, and they alternate as the fields do.
        return np.minimum(rows // (2 * step) * 2 + rows % 2, (self.height - 1) // step)

    @cached_property
    def chroma_shares(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row and each column of chroma, one over the rows or columns of pixels that share it."""
        rows, columns = (1 / np.bincount(index) for index in (self.chroma_rows, self.chroma_columns))
        return rows.astype(np.float32), columns.astype(np.float32)


@dataclass(frozen=True)
class YuvSamples:
    """Chroma is repeated, not interpolated, so writing back what was read gives the same codes."""

    planes: Sequence[np.ndarray]  # Y', Cb, Cr and perhaps alpha; C-contiguous, so rows may end in padding
    layout: YuvLayout

    @property
    def size(self) -> tuple[int, int]:
        return self.layout.width, self.layout.height

    @property
    def bits(self) -> int:
        return self.layout.bits

    @property
    def nbytes(self) -> int:
        return sum(plane.nbytes for plane in self.planes)

    @property
    def chroma_reach(self) -> tuple[int, int]:
        across, down = self.layout.chroma_step
        return across - 1, (down - 1) * (2 if self.layout.interlaced else 1)

    def read(self, box: Box) -> np.ndarray:
        rgb = np.empty((box.height, box.width, 3), np.float32)
        luma, blue, red = self.planes[:3]
        _decode(luma, blue, red, box.x, box.y, *self._chroma_index(box), self.layout.to_rgb, rgb)
        return rgb

    def read_resized(self, box: Box, size: tuple[int, int]) -> np.ndarray:
        return cv2.transform(self._resized_codes(box, size).astype(np.float32), self.layout.to_rgb)

    def view(self, box: Box, size: tuple[int, int]) -> np.ndarray:
        rgb = cv2.transform(self._resized_codes(box, size), self.layout.to_rgb * 255)
        return rgb if self.bits == 8 else cv2.convertScaleAbs(rgb)

    def write(self, box: Box, rgb: np.ndarray, matte: np.ndarray) -> None:
        luma, blue, red = self.planes[:3]
        rows, columns = self._chroma_index(box)
        top, left = int(rows.min()), int(columns[0])
        shifts = np.zeros((2, rows.max() - top + 1, columns[-1] - left + 1), np.float32)
        peak = np.float32(2**self.bits - 1)
        _encode(luma, blue, red, box.x, box.y, rows, columns, self.layout.from_rgb, peak, rgb, matte, top, shifts)
        for plane, shift in zip((blue, red), shifts, strict=True):
            _shift_chroma(plane, left, top, shift, *self.layout.chroma_shares, peak)

    def alpha(self) -> np.ndarray | None:
        if len(self.planes) < 4:
            return None
        return np.divide(self.planes[3][:, : self.layout.width], 2**self.bits - 1, dtype=np.float32)

    def _chroma_index(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = box.slices
        return self.layout.chroma_rows[rows], self.layout.chroma_columns[columns]

    def _resized_codes(self, box: Box, size: tuple[int, int]) -> np.ndarray:
        across, down = self.layout.chroma_step
        rows = slice(box.y // down, (box.y + box.height - 1) // down + 1)
        columns = slice(box.x // across, (box.x + box.width - 1) // across + 1)
        chroma = [cv2.resize(plane[rows, columns], size) for plane in self.planes[1:3]]
        return cv2.merge([resize(self.planes[0][box.slices], size), *chroma])


@njit(cache=True, nogil=True, fastmath=True)
def _decode(
    luma: np.ndarray,
    blue: np.ndarray,
    red: np.ndarray,
    left: int,
    top: int,
    rows: np.ndarray,
    columns: np.ndarray,
    matrix: np.ndarray,
    rgb: np.ndarray,
) -> None:
    gain, red_v, green_u, green_v, blue_u = matrix[0, 0], matrix[0, 2], matrix[1, 1], matrix[1, 2], matrix[2, 1]
    red_0, green_0, blue_0 = matrix[0, 3], matrix[1, 3], matrix[2, 3]
    for i in range(len(rows)):
        ys, us, vs, out = luma[top + i, left:], blue[rows[i]], red[rows[i]], rgb[i]
        for j in range(len(columns)):
            y, u, v = gain * np.float32(ys[j]), np.float32(us[columns[j]]), np.float32(vs[columns[j]])
            out[j, 0] = y + red_v * v + red_0
            out[j, 1] = y + green_u * u + green_v * v + green_0
            out[j, 2] = y + blue_u * u + blue_0


@njit(cache=True, nogil=True, fastmath=True)
def _encode(
    luma: np.ndarray,
    blue: np.ndarray,
    red: np.ndarray,
    left: int,
    top: int,
    rows: np.ndarray,
    columns: np.ndarray,
    matrix: np.ndarray,
    peak: np.float32,
    rgb: np.ndarray,
    matte: np.ndarray,
    first_row: int,
    shifts: np.ndarray,
) -> None:
    """Store luma, and sum in `shifts` how far the pixels want each chroma sample to move."""
    yr, yg, yb, y0 = matrix[0, 0], matrix[0, 1], matrix[0, 2], matrix[0, 3] + np.float32(0.5)
    ur, ug, ub, u0 = matrix[1, 0], matrix[1, 1], matrix[1, 2], matrix[1, 3]
    vr, vg, vb, v0 = matrix[2, 0], matrix[2, 1], matrix[2, 2], matrix[2, 3]
    first_column = columns[0]
    for i in range(len(rows)):
        ys, us, vs = luma[top + i, left:], blue[rows[i]], red[rows[i]]
        u_shifts, v_shifts = shifts[0, rows[i] - first_row], shifts[1, rows[i] - first_row]
        for j in range(len(columns)):
            if matte[i, j] > 0:
                r, g, b, column = rgb[i, j, 0], rgb[i, j, 1], rgb[i, j, 2], columns[j]
                ys[j] = np.int32(min(max(yr * r + yg * g + yb * b + y0, np.float32(0)), peak))
                u_shifts[column - first_column] += ur * r + ug * g + ub * b + u0 - np.float32(us[column])
                v_shifts[column - first_column] += vr * r + vg * g + vb * b + v0 - np.float32(vs[column])


@njit(cache=True, nogil=True, fastmath=True)
def _shift_chroma(
    plane: np.ndarray,
    left: int,
    top: int,
    shifts: np.ndarray,
    row_shares: np.ndarray,
    column_shares: np.ndarray,
    peak: np.float32,
) -> None:
    shares = column_shares[left:]
    for i in range(shifts.shape[0]):
        codes, row_share = plane[top + i, left:], row_shares[top + i]
        for j in range(shifts.shape[1]):
            moved = np.float32(codes[j]) + shifts[i, j] * row_share * shares[j] + np.float32(0.5)
            codes[j] = np.int32(min(max(moved, np.float32(0)), peak))
