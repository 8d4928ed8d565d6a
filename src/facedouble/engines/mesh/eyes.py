"""Eyes stay the plate's, for the sake of gaze and glints, but take the new face's colour."""

import cv2
import numba
import numpy as np

from facedouble.box import Box
from facedouble.identity.iris import iris_circles
from facedouble.surface import landmarks, maps
from facedouble.tracking.unwrap import BLACK

_GAIN = (-0.7, 0.15)  # in log brightness; a dark iris has too little pattern to be lightened further
_LUMA = tuple(maps.LUMA)


def iris_gain(old: np.ndarray, new: np.ndarray, colourful: float) -> np.ndarray:
    """From two log colours; `colourful` is 0 if the plate or the portrait is black and white."""
    change = new - old
    brighter = float(change @ maps.LUMA)
    return np.exp(np.clip(brighter, *_GAIN) + colourful * np.clip(change - brighter, -0.15, 0.15)).astype(np.float32)


def recolour(
    rgb: np.ndarray, points: np.ndarray, shifts: np.ndarray, old: np.ndarray, gain: np.ndarray, darkest: float
) -> None:
    """In place. `points` and `old` are the new mesh and the actor's in crop pixels, and `shifts` is the warp's.

    No iris is made darker than `darkest`, the face's own least brightness, which haze or blur may have raised.
    """
    for eye, centre, radius in zip(landmarks.EYES, *iris_circles(old), strict=True):
        box = Box.around(points[eye], 2).within(rgb.shape[1], rgb.shape[0])
        if box.empty:
            continue
        opening = np.zeros((box.height, box.width), np.uint8)
        corners = np.round((points[eye, :2] - box[:2]) * 16).astype(np.int32)
        cv2.fillPoly(opening, [corners], (255,), cv2.LINE_AA, 4)
        opening = cv2.GaussianBlur(opening, (0, 0), max(0.2 * float(radius), 0.6))
        x, y = float(centre[0]), float(centre[1])
        tint_iris(rgb, shifts, box.x, box.y, opening, x, y, max(float(radius), 0.5), gain.astype(np.float32), darkest)


@numba.njit(inline="always")
def _ramp(value: float, zero: float, one: float) -> float:
    step = min(max((value - zero) / (one - zero), 0.0), 1.0)
    return step * step * (3 - 2 * step)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def tint_iris(
    rgb: np.ndarray,
    shifts: np.ndarray,
    left: int,
    top: int,
    opening: np.ndarray,
    x: float,
    y: float,
    radius: float,
    gain: np.ndarray,
    darkest: float,
) -> None:
    """`opening` is the eye's, 0 to 255, with its corner at `left` and `top`. The circle is the actor's iris."""
    height, width = opening.shape
    shares, greys = np.empty((height, width)), np.empty((height, width))
    lighter = gain[0] * _LUMA[0] + gain[1] * _LUMA[1] + gain[2] * _LUMA[2] > 1
    area = brightness = 0.0
    for i in range(height):
        for j in range(width):
            row, column = top + i, left + j
            out = np.sqrt((column + shifts[row, column, 0] - x) ** 2 + (row + shifts[row, column, 1] - y) ** 2) / radius
            inside = _ramp(opening[i, j] / 255, 0.5, 0.95)
            ring = inside * _ramp(out, 0.95, 0.7) * _ramp(out, 0.15, 0.45)
            grey = (
                BLACK + rgb[row, column, 0] * _LUMA[0] + rgb[row, column, 1] * _LUMA[1] + rgb[row, column, 2] * _LUMA[2]
            )
            area, brightness, greys[i, j] = area + ring, brightness + ring * grey, grey
            # A lighter iris keeps its dark pupil and rim, and must not spread to the white.
            shares[i, j] = ring * _ramp(grey, 0.75, 0.45) if lighter else inside * _ramp(out, 1.3, 1.0)
    for i in range(height if area > 0.5 else 0):
        for j in range(width):
            # The circle is never exact, so it is the plate's own edge that bounds the iris. Glints keep their colour.
            share = shares[i, j] * _ramp(greys[i, j] * area / brightness, 1.7, 1.1)
            if not lighter:
                share *= max(1 - (darkest + BLACK) / greys[i, j], 0.0)
            for channel in range(3):
                rgb[top + i, left + j, channel] += (
                    (rgb[top + i, left + j, channel] + BLACK) * (gain[channel] - 1) * share
                )
