"""Takes striped shadow, as from blinds or a fence, out of a picture. The networks see no face through it."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_LEAST_ORDER = 0.5  # how far the picture's edges share one direction, from 0 to 1
_LEAST_DEPTH = 0.35  # in log brightness, over a quarter of the picture; a horizon or the frame's edge has none
_ACROSS = 1 / 4  # of the picture: the widest pair of stripes
_COLUMNS, _ALONG = 32, 19  # the picture is read in so many columns, and an edge must cross most of so many
_GLANCE = 96  # pixels, or up to twice as many, at which the edges' direction is judged
FLOOR = np.float32(6 / 255)  # added before the logarithm, lest noise in black count


def without_stripes(picture: np.ndarray) -> np.ndarray | None:
    """uint8 RGB in even light, or None if it has no stripes."""
    if (gain := stripe_gain(picture)) is None:
        return None
    even = ((picture + 255 * FLOOR) * gain - 255 * FLOOR).clip(0, 255).astype(np.uint8)
    return cv2.medianBlur(even, 3)  # each edge leaves a hairline


def stripe_gain(rgb: np.ndarray) -> np.ndarray | None:
    """h × w × 1: what evens out the colour plus `FLOOR`, or None if there are no stripes. `rgb` is uint8 or float32."""
    (height, width), white = rgb.shape[:2], 255 if rgb.dtype == np.uint8 else 1
    step = max(1, min(height, width) // _GLANCE)
    glance = cv2.GaussianBlur(rgb[::step, ::step, 1].astype(np.float32), (3, 3), 0)
    x, y = (cv2.Scharr(glance, cv2.CV_32F, *order).ravel() for order in ((1, 0), (0, 1)))
    doubled = complex(y @ y - x @ x, -2 * (x @ y))  # the structure tensor, at twice the edges' angle
    if abs(doubled) <= _LEAST_ORDER * (x @ x + y @ y):
        return None
    each = (y - 1j * x) ** 2
    doubled = complex(each[(each * doubled.conjugate()).real > 0.95 * np.abs(each * doubled)].sum())  # less the face's
    side, middle = max(height, width), ((width - 1) / 2, (height - 1) / 2)
    level = cv2.getRotationMatrix2D(middle, math.degrees(np.angle(doubled)) / 2, 1)
    level[:, 2] += (side - width) // 2, (side - height) // 2
    log = np.log(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).clip(0) / np.float32(white) + FLOOR)
    log = cv2.warpAffine(log, level, (side, side), borderMode=cv2.BORDER_REPLICATE)
    # The median step along a line is the shadow's, since no feature of a face is as long.
    steps = np.diff(cv2.resize(log, (_COLUMNS, side), interpolation=cv2.INTER_AREA), axis=0, prepend=np.float32(0))
    nearby = sliding_window_view(np.pad(steps, ((0, 0), (_ALONG // 2,) * 2), "reflect"), _ALONG, axis=1)
    light = np.median(nearby, axis=2).cumsum(axis=0)
    shade = cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, np.ones((round(_ACROSS * side) | 1, 1)))
    if np.percentile(shade, 75) < _LEAST_DEPTH:
        return None
    shade = cv2.resize(shade, (side, side))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.exp(cv2.warpAffine(shade, level, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE))[
        ..., None
    ]
