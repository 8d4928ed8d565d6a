"""A frame's stored samples, read and changed as R'G'B' in the plate's own encoding and orientation."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from facedouble.box import Box

_HALF_MAX = float(np.finfo(np.float16).max)


class Samples(Protocol):
    """Pictures are h × w × 3, and float32 with nominal black at 0 and white at 1 unless stated."""

    @property
    def size(self) -> tuple[int, int]: ...

    @property
    def bits(self) -> int: ...

    @property
    def nbytes(self) -> int: ...

    @property
    def chroma_reach(self) -> tuple[int, int]:
        """How far apart, across and down, two pixels that share a chroma sample can be."""

    def read(self, box: Box) -> np.ndarray: ...

    def read_resized(self, box: Box, size: tuple[int, int]) -> np.ndarray: ...

    def view(self, box: Box, size: tuple[int, int]) -> np.ndarray:
        """`read_resized` as uint8."""

    def write(self, box: Box, rgb: np.ndarray, matte: np.ndarray) -> None:
        """Store `rgb` wherever `matte` is above 0."""

    def alpha(self) -> np.ndarray | None:
        """The whole alpha channel, h × w, from 0 to 1."""


def resize(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize with up to 16 samples a pixel: enough against aliasing, at a cost that the input's size hardly moves."""
    width, height = size
    if picture.shape[1] > 2 * width or picture.shape[0] > 2 * height:
        picture = cv2.resize(picture, (2 * width, 2 * height))
    return cv2.resize(picture, size)


def _thinned(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Only as many rows and columns as `resize` would look at, so that no more need be converted."""
    for axis, wanted in enumerate((4 * size[1], 4 * size[0])):
        if (length := picture.shape[axis]) > 1.5 * wanted:
            kept = ((np.arange(wanted) + 0.5) * (length / wanted)).astype(np.intp)
            picture = picture[:, kept] if axis else picture[kept]
    return picture


def _finite(values: np.ndarray) -> np.ndarray:
    """Renders hold stray NaNs and infinities, which would spread through any filter."""
    return np.nan_to_num(values.astype(np.float32), copy=False, posinf=_HALF_MAX, neginf=0)


@functools.cache
def _halves() -> np.ndarray:
    """Every half float's value, by its bits."""
    return _finite(np.arange(1 << 16, dtype=np.uint16).view(np.float16))


def quantise(rgb: np.ndarray, dtype: type[np.unsignedinteger]) -> np.ndarray:
    """Values from 0 to 1 as the full range of `dtype`."""
    return np.rint(np.clip(rgb, 0, 1) * np.iinfo(dtype).max).astype(dtype)


@dataclass(frozen=True)
class RgbSamples:
    """Full-range channels, each an h × w view of the pixels that a file or a decoder gave."""

    channels: Sequence[np.ndarray]  # red, green and blue, or grey alone
    bits: int
    opacity: np.ndarray | None = None

    @classmethod
    def of(cls, rgb: np.ndarray) -> "RgbSamples":
        return cls([rgb[..., index] for index in range(3)], 8 * rgb.itemsize)

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.channels[0].shape
        return width, height

    @property
    def nbytes(self) -> int:
        return sum(channel.nbytes for channel in (*self.channels, self.opacity) if channel is not None)

    @property
    def chroma_reach(self) -> tuple[int, int]:
        return 0, 0

    def read(self, box: Box) -> np.ndarray:
        return self._as_rgb([self._values(channel[box.slices]) for channel in self.channels])

    def read_resized(self, box: Box, size: tuple[int, int]) -> np.ndarray:
        return self._as_rgb(
            [resize(self._values(_thinned(channel[box.slices], size)), size) for channel in self.channels]
        )

    def view(self, box: Box, size: tuple[int, int]) -> np.ndarray:
        if self.bits == 8:
            return self._as_rgb([resize(_thinned(channel[box.slices], size), size) for channel in self.channels])
        return quantise(self.read_resized(box, size), np.uint8)

    def write(self, box: Box, rgb: np.ndarray, matte: np.ndarray) -> None:
        if len(self.channels) == 1:
            rgb = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None] if np.ptp(rgb, axis=2).any() else rgb
        for index, channel in enumerate(self.channels):
            stored, wanted = channel[box.slices], rgb[..., index]
            changed = (matte > 0) & (wanted != self._values(stored))
            np.copyto(stored, self._codes(wanted), casting="unsafe", where=changed)

    def alpha(self) -> np.ndarray | None:
        return None if self.opacity is None else self._values(self.opacity)

    def _values(self, codes: np.ndarray) -> np.ndarray:
        if codes.dtype == np.float16:
            return _halves().take(codes.view(np.uint16))
        if codes.dtype.kind == "f":
            return _finite(codes)
        return np.divide(codes, 2**self.bits - 1, dtype=np.float32)

    def _codes(self, values: np.ndarray) -> np.ndarray:
        dtype = self.channels[0].dtype
        if dtype.kind == "f":
            return np.clip(values, np.finfo(dtype).min, np.finfo(dtype).max)
        return np.rint(np.clip(values, 0, 1) * (2**self.bits - 1))

    @staticmethod
    def _as_rgb(channels: list[np.ndarray]) -> np.ndarray:
        return cv2.merge(channels if len(channels) == 3 else channels * 3)
