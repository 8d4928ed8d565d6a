"""The colour of an iris, measured against the white of the same eye so that the light cancels."""

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.surface import landmarks, maps
from facedouble.tracking.crop import Crop
from facedouble.tracking.unwrap import to_log

USUAL = np.array([-0.8, -0.95, -1.05], np.float32)  # a mid brown, for eyes that never show
_LEAST_PIXELS = 6
_CAST = 0.35  # of the hue of an eye's white is the light's; the rest is blood and the lids' reflection


def iris_circles(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centres (2 × 2) and radii."""
    irises = points[landmarks.IRISES, :2]
    return irises[:, 0], np.linalg.norm(irises[:, 1:] - irises[:, :1], axis=2).mean(axis=1)


def iris_colours(crop: Crop) -> list[np.ndarray]:
    """Log colours, one for each eye that is open enough to tell."""
    points, found = crop.pixels(crop.mesh), []
    for eye, centre, radius in zip(landmarks.EYES, *iris_circles(points), strict=True):
        box = Box.around(points[eye]).within(crop.box.width, crop.box.height)
        if box.empty:
            continue
        opening = np.zeros((box.height, box.width), np.uint8)
        cv2.fillPoly(opening, [np.round((points[eye, :2] - box[:2]) * 16).astype(np.int32)], (1,), shift=4)
        y, x = np.nonzero((opening > 0) & (crop.cover[box.slices] < 0.5))
        log, out = to_log(crop.rgb[box.slices][y, x]), np.hypot(x + box.x - centre[0], y + box.y - centre[1]) / radius
        # The upper half lies in the shade of the lid.
        iris, white = log[(out > 0.4) & (out < 0.8) & (y + box.y > centre[1] - 0.2 * radius)], log[out > 1.1]
        if min(len(iris), len(white)) >= _LEAST_PIXELS:
            brightness = white @ maps.LUMA
            white = white[brightness >= np.median(brightness)].mean(axis=0)
            found.append(np.median(iris, axis=0) - white @ maps.LUMA - _CAST * maps.hues(white))
    return found


def typical(colours: list[np.ndarray]) -> np.ndarray:
    return np.median(colours, axis=0) if colours else USUAL
