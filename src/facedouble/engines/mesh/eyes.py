"""Eyes stay the plate's, for the sake of gaze and glints, but take the new face's colour."""

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.identity.iris import iris_circles
from facedouble.surface import landmarks, maps
from facedouble.tracking.unwrap import BLACK

_GAIN = (-0.8, 0.45)  # in log brightness; a dark iris has too little pattern to be lightened further


def iris_gain(old: np.ndarray, new: np.ndarray, colourful: float) -> np.ndarray:
    """From two log colours; `colourful` is 0 if the plate or the portrait is black and white."""
    change = new - old
    brighter = float(change @ maps.LUMA)
    return np.exp(np.clip(brighter, *_GAIN) + colourful * np.clip(change - brighter, -0.3, 0.3)).astype(np.float32)


def recolour(rgb: np.ndarray, points: np.ndarray, sources: np.ndarray, old: np.ndarray, gain: np.ndarray) -> None:
    """In place. `points` and `old` are the new mesh and the actor's in crop pixels, and `sources` is the warp."""
    for eye, centre, radius in zip(landmarks.EYES, *iris_circles(old), strict=True):
        box = Box.around(points[eye], 2).within(rgb.shape[1], rgb.shape[0])
        if box.empty:
            continue
        opening = np.zeros((box.height, box.width), np.uint8)
        corners = np.round((points[eye, :2] - box[:2]) * 16).astype(np.int32)
        cv2.fillPoly(opening, [corners], (255,), cv2.LINE_AA, 4)
        inside = maps.ramp(
            cv2.GaussianBlur(opening, (0, 0), max(0.2 * float(radius), 0.6)) / np.float32(255), 0.5, 0.95
        )
        out = np.linalg.norm(sources[box.slices] - centre, axis=2) / max(float(radius), 0.5)
        pixels = rgb[box.slices]
        ring = inside * maps.ramp(out, 0.95, 0.7) * maps.ramp(out, 0.15, 0.45)
        if ring.sum() > 0.5:
            grey = pixels @ maps.LUMA + BLACK
            # The circle is never exact, so it is the plate's own edge that bounds the iris. A lighter one keeps
            # its dark pupil and rim, and glints keep their colour.
            share = ring if gain @ maps.LUMA > 1 else inside * maps.ramp(out, 1.3, 1.0)
            share = share * maps.ramp(grey / (grey * ring).sum() * ring.sum(), 1.7, 1.1)
            share *= maps.ramp(grey, 0.75, 0.45) if gain @ maps.LUMA > 1 else 1  # the circle may lie on the white
            pixels += (pixels + BLACK) * (gain - 1) * share[..., None]
