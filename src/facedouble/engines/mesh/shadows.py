"""Finds the hard shadows on a face, so that the painter takes them neither for features nor for contrast."""

import functools

import cv2
import numpy as np

from facedouble.surface import atlas, maps
from facedouble.surface.regions import regions
from facedouble.tracking.unwrap import Flat

_WIDEST_FEATURE = 0.22  # eye distances; brows, lashes, nostrils and creases are all thinner
_STEP = (0.45, 0.8)  # of log brightness within `_STEP_WIDTH`. A face's own shading changes more slowly
_STEP_WIDTH = 0.125  # eye distances


def hard_shadows(flat: Flat) -> np.ndarray:
    """Log brightness on the surface map: the frame's steep, wide steps and nothing else."""
    size = len(flat.log)
    wide, near = (
        np.ones((round(width * size / atlas.SPAN) | 1,) * 2, np.uint8) for width in (_WIDEST_FEATURE, _STEP_WIDTH)
    )
    skin = flat.seen * _off_openings(size)
    lit = cv2.morphologyEx(flat.log @ maps.LUMA, cv2.MORPH_CLOSE, wide)
    hard = maps.ramp(cv2.morphologyEx(lit, cv2.MORPH_GRADIENT, near), *_STEP) * cv2.erode(skin, near)
    if not hard.any():
        return hard
    # The picture whose slopes are nearest those of the steps alone: Poisson's equation, solved by a cosine transform.
    across, down = np.diff(lit, axis=1) * hard[:, 1:], np.diff(lit, axis=0) * hard[1:]
    sources = np.diff(across, axis=1, prepend=0, append=0) + np.diff(down, axis=0, prepend=0, append=0)
    return cv2.idct(cv2.dct(sources.astype(np.float32)) * _inverse_laplacian(size))


@functools.cache
def _off_openings(size: int) -> np.ndarray:
    parts = regions(size)
    return maps.ramp(parts.inward, 0.0, 0.05) * maps.ramp(np.minimum(parts.from_eyes, parts.from_mouth), 0.0, 0.03)


@functools.cache
def _inverse_laplacian(size: int) -> np.ndarray:
    waves = 2 * np.cos(np.pi * np.arange(size) / size) - 2
    eigenvalues = waves[:, None] + waves
    eigenvalues[0, 0] = np.inf  # the mean is left at 0
    return (1 / eigenvalues).astype(np.float32)
