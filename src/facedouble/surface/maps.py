"""Arithmetic on surface maps. Lengths are in eye distances, so that no result depends on a map's size."""

import cv2
import numpy as np

from facedouble.surface.atlas import SPAN

_WIDEST_DIRECT_BLUR = 4.0  # texels; a wider one is as good, and much quicker, on a shrunk copy
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    size = len(picture)
    texels = sigma * size / SPAN
    if texels <= _WIDEST_DIRECT_BLUR:
        return cv2.GaussianBlur(picture, (0, 0), texels)
    small = resize(picture, max(4, round(size * 2.5 / texels)))
    return resize(cv2.GaussianBlur(small, (0, 0), sigma * len(small) / SPAN), size)


def resize(picture: np.ndarray, size: int) -> np.ndarray:
    if size == len(picture):
        return picture
    return cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA if size < len(picture) else cv2.INTER_LINEAR)


def like(weight: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """A one-channel map, shaped to multiply `picture`."""
    if picture.ndim <= weight.ndim:
        return weight
    if picture.shape[2:] == (3,) and weight.dtype == np.float32:  # NumPy broadcasts slowly along so short an axis
        return cv2.cvtColor(weight, cv2.COLOR_GRAY2RGB)
    return weight[..., None]


def hues(log: np.ndarray) -> np.ndarray:
    """Log colour with its brightness taken out."""
    return log - (log @ LUMA)[..., None]


def mean(picture: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return np.tensordot(weight, picture, axes=2) / np.float32(weight.sum() + 1e-6)


def local_mean(picture: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    """A blur that counts each texel by its weight, and reaches further where there is little weight nearby."""
    weighted = picture * like(weight, picture)
    total = blur(weighted, sigma) + 0.02 * blur(weighted, 4 * sigma) + np.float32(1e-5) * mean(picture, weight)
    return total / like(blur(weight, sigma) + 0.02 * blur(weight, 4 * sigma) + 1e-5, picture)


def fill(picture: np.ndarray, known: np.ndarray, sigma: float = 0.03) -> np.ndarray:
    """Continues the picture smoothly from where `known` is 1 into where it is 0."""
    return mix(local_mean(picture, known, sigma), picture, known)


def mix(one: np.ndarray, other: np.ndarray, share: np.ndarray) -> np.ndarray:
    """`other` where `share` is 1, and `one` where it is 0."""
    return one + (other - one) * like(share, other)


def ramp(value: np.ndarray | float, zero: float, one: float) -> np.ndarray:
    """A smooth step from 0 at `zero` to 1 at `one`."""
    step = np.asarray((value - zero) / (one - zero), np.float32).clip(0, 1)
    return step * step * (3 - 2 * step)


def grow(picture: np.ndarray, radius: float) -> np.ndarray:
    """The greatest value within `radius`."""
    width = 2 * round(radius * len(picture) / SPAN) + 1
    return cv2.dilate(picture, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)))


def distance(mask: np.ndarray) -> np.ndarray:
    """From each texel to the nearest one inside the mask."""
    return cv2.distanceTransform((mask < 0.5).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * (SPAN / len(mask))
