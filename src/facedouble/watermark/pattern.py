"""The mark on the surface map, as a function of time. It carries no message: every face gets the same one.

It has two parts, both filtered Gaussian noise. The moving part is broad and drifts. A video encoder keeps broad
shapes, and a reader can take away the face, which holds still on the map. The still part is finer, and only in
colour, where skin has little detail of its own; it serves for single pictures.

Files that are already out in the world are read with these keys, bands and harmonics, so none of them may change.
"""

import functools
import hashlib
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from facedouble.surface import atlas, maps
from facedouble.surface.regions import regions

SIZE = 64  # of the surface map
PERIOD = 4.0  # seconds, after which the moving part repeats
HARMONICS = np.arange(2, 6)  # 0.5 to 1.25 Hz: slower is lost among changes of light, and faster adds flicker

# Cycles per eye distance, from and to, for Y', Cb and Cr. H.264 at CRF 28 drops what is finer from a small face.
MOVING_BANDS = ((0.8, 1.9), (0.5, 1.1), (0.5, 1.1))
STILL_BANDS = ((2.5, 5.0), (2.5, 5.0))  # Cb and Cr

# Root mean square, in 8-bit levels of Y', Cb and Cr. Colour on skin is calm, so it carries the most.
_MOVING_LEVELS = np.array([0.3, 0.85, 0.8], np.float32)
_STILL_LEVELS = np.array([0.55, 0.45], np.float32)
_PEAK = 2.0  # times the root mean square
_SMALL_FACE = 50.0  # pixels between the eyes; encoders spare larger faces, so the moving part is fainter on them
_FAINTEST = 0.65


@dataclass(frozen=True)
class Key:
    """Independent standard normal numbers, which make the reader's statistic normal on any unmarked picture."""

    moving: np.ndarray  # harmonics × 2 (cosine, sine) × 3 × SIZE × SIZE
    still: np.ndarray  # 2 × SIZE × SIZE

    @classmethod
    def named(cls, name: str) -> "Key":
        """From a hash, as NumPy's generators may change between releases."""
        count = (len(HARMONICS) * 6 + 2) * SIZE * SIZE
        uniform = (np.frombuffer(hashlib.shake_256(name.encode()).digest(2 * count), "<u2") + 0.5) / 2**16
        planes = ndtri(uniform).astype(np.float32).reshape(-1, SIZE, SIZE)
        return cls(planes[2:].reshape(-1, 2, 3, SIZE, SIZE), planes[:2])


@functools.cache
def public_key() -> Key:
    return Key.named("facedouble watermark 1")


def in_bands(planes: np.ndarray, bands: tuple[tuple[float, float], ...]) -> np.ndarray:
    """Filters ... × channels × SIZE × SIZE, each channel to its band. The filter is its own transpose."""
    step = atlas.SPAN / SIZE
    frequency = np.hypot(np.fft.fftfreq(SIZE, step)[:, None], np.fft.rfftfreq(SIZE, step))
    gains = np.stack([-np.expm1(-((frequency / low) ** 2)) * np.exp(-((frequency / high) ** 2)) for low, high in bands])
    return np.fft.irfft2(np.fft.rfft2(planes) * gains).astype(np.float32)


def waves(times: np.ndarray | float) -> np.ndarray:
    """Each harmonic's cosine and sine at these seconds: ... × harmonics × 2."""
    angles = np.multiply.outer(times, HARMONICS * math.tau / PERIOD)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1).astype(np.float32)


@functools.cache
def extent() -> np.ndarray:
    """Where the mark lies, from 0 to 1: it fades out towards the border, the eyes and the open mouth."""
    parts = regions(SIZE)
    return maps.ramp(parts.inward, 0.02, 0.15) * maps.ramp(np.minimum(parts.from_eyes, parts.from_mouth), 0.02, 0.1)


def mark_at(time: float, eye_distance: float) -> np.ndarray:
    """What is added to Y', Cb and Cr (each with a span of 1) on a face of this many pixels: SIZE × SIZE × 3."""
    moving, still = _parts()
    strength = np.float32(max(math.sqrt(_SMALL_FACE / max(eye_distance, _SMALL_FACE)), _FAINTEST))
    mark = _at_levels(np.tensordot(waves(time), moving, 2), strength * _MOVING_LEVELS)
    mark[1:] += still
    return np.dstack(tuple(mark))


@functools.cache
def _parts() -> tuple[np.ndarray, np.ndarray]:
    key = public_key()
    return in_bands(key.moving, MOVING_BANDS), _at_levels(in_bands(key.still, STILL_BANDS), _STILL_LEVELS)


def _at_levels(planes: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Equally strong on every frame, with no peak that could show."""
    spread = np.sqrt(np.tensordot(planes * planes, extent(), 2) / extent().sum())
    return (planes / spread[:, None, None]).clip(-_PEAK, _PEAK) * (levels / 255)[:, None, None] * extent()
