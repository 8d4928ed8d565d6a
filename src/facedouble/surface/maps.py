"""Arithmetic on surface maps. Lengths are in eye distances, so that no result depends on a map's size."""

import cv2
import numpy as np

from facedouble.surface.atlas import SPAN

_WIDEST_DIRECT_BLUR = 4.0  # texels; a wider one is as good, and much quicker, on a shrunk copy
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    small = resize(picture, _enough_for(sigma, len(picture)))
    return resize(cv2.GaussianBlur(small, (0, 0), sigma * len(small) / SPAN), len(picture))


def _enough_for(sigma: float, size: int) -> int:
    """The size of map that holds what is left after this blur."""
    texels = sigma * size / SPAN
    return size if texels <= _WIDEST_DIRECT_BLUR else max(4, round(size * 2.5 / texels))


def resize(picture: np.ndarray, size: int) -> np.ndarray:
    while len(picture) > 2 * size:  # averaging over any other ratio is several times slower
        picture = cv2.resize(picture, ((len(picture) + 1) // 2,) * 2)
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
    return log - like(log @ LUMA, log)


def colourfulness(log: np.ndarray, weight: np.ndarray) -> float:
    """The mean spread between the three channels."""
    red, green, blue = cv2.split(log)
    return float(mean(np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue), weight))


def mean(picture: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return np.tensordot(weight, picture, axes=2) / np.float32(weight.sum() + 1e-6)


def local_mean(picture: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    """A blur that counts each texel by its weight, and reaches further where there is little weight nearby."""
    size, weighted = _enough_for(sigma, len(picture)), picture * like(weight, picture)
    weighted, weight = resize(weighted, size), resize(weight, size)
    overall = np.ones(weight.size, np.float32) @ weighted.reshape(weight.size, -1) / np.float32(weight.sum() + 1e-6)
    total = blur(weighted, sigma) + 0.02 * blur(weighted, 4 * sigma) + np.float32(1e-5) * overall
    return resize(total / like(blur(weight, sigma) + 0.02 * blur(weight, 4 * sigma) + 1e-5, total), len(picture))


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
    texels = cv2.distanceTransform((mask < 0.5).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # OpenCV's last bit varies from process to process, but each square is a whole number.
    return np.sqrt(np.rint(np.square(texels, dtype=float))).astype(np.float32) * (SPAN / len(mask))
