"""Takes striped shadow, as from blinds or a fence, out of a picture. The detectors see no face through it."""

import math

import cv2
import numpy as np

_LEAST_ORDER = 0.5  # how far the picture's edges share one direction, from 0 to 1
_LEAST_DEPTH = 0.35  # in log brightness, over a quarter of the picture; a horizon or the frame's edge has none
_ALONG, _ACROSS = 1 / 3, 1 / 4  # of the picture: the length over which a stripe is averaged, and the widest pair
_FLOOR = 6  # 8-bit levels added before the logarithm, lest noise in black count


def without_stripes(picture: np.ndarray) -> np.ndarray | None:
    """A square of uint8 RGB in even light, or None if it has no stripes."""
    size = len(picture)
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    x, y = (cv2.Scharr(grey, cv2.CV_32F, *order).ravel() for order in ((1, 0), (0, 1)))
    doubled = complex(y @ y - x @ x, -2 * (x @ y))  # the structure tensor, at twice the edges' angle
    if abs(doubled) <= _LEAST_ORDER * (x @ x + y @ y):
        return None
    level = cv2.getRotationMatrix2D(((size - 1) / 2,) * 2, math.degrees(np.angle(doubled)) / 2, 1)
    log = cv2.warpAffine(np.log(grey + np.float32(_FLOOR)), level, (size, size), borderMode=cv2.BORDER_REPLICATE)
    light = cv2.blur(log, (round(_ALONG * size), 1))
    across = np.ones((round(_ACROSS * size) | 1, 1))
    shade = cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, across)
    if np.percentile(shade[::2, ::8], 75) < _LEAST_DEPTH:
        return None
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    gain = np.exp(cv2.warpAffine(shade, level, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE))
    return ((picture + np.float32(_FLOOR)) * gain[..., None] - _FLOOR).clip(0, 255).astype(np.uint8)
