"""Shapes, noise and blending that the generators share. Pictures are float32 RGB from 0 to 1, mattes likewise."""

import math

import cv2
import numpy as np
from numpy.random import Generator

FRACTION_BITS = 4


def fixed(points: np.ndarray) -> np.ndarray:
    """x and y as OpenCV's drawing takes them, with FRACTION_BITS after the point."""
    return np.rint(points[..., :2] * (1 << FRACTION_BITS)).astype(np.int32)


def fill(side: int, *polygons: np.ndarray) -> np.ndarray:
    matte = np.zeros((side, side), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(matte, [fixed(polygon)], (255,), cv2.LINE_AA, FRACTION_BITS)
    return matte * np.float32(1 / 255)


def disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (2 * math.ceil(2 * sigma) + 1,) * 2, sigma)


def noise(random: Generator, side: int, cells: int, channels: int = 1) -> np.ndarray:
    """Smooth, with a deviation near one and `cells` bumps across."""
    coarse = random.standard_normal((cells, cells, channels), np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)


def rgb(plane: np.ndarray) -> np.ndarray:
    """Three copies, as NumPy is slow to broadcast along so short an axis."""
    return cv2.cvtColor(plane.astype(np.float32, copy=False), cv2.COLOR_GRAY2RGB)


def tint(picture: np.ndarray, colour: np.ndarray) -> np.ndarray:
    return cv2.transform(rgb(picture) if picture.ndim == 2 else picture, np.diag(colour))


def over(picture: np.ndarray, top: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """`top` is a picture or one colour."""
    if top.ndim == 1:
        return picture * rgb(1 - matte) + tint(matte, top)
    return picture + (top - picture) * rgb(matte)


def placement(source: np.ndarray, target: np.ndarray, scale: float, angle: float, flip: bool = False) -> np.ndarray:
    """The 2 × 3 matrix that takes the point `source` to `target`, turning clockwise about it."""
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]]) * [-1 if flip else 1, 1]
    return np.column_stack([linear, target[:2] - linear @ source[:2]])


def log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))
