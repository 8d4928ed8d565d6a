"""Steady square crops of a track. The data set and the engines cut them alike, so a model sees what it learnt on."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from facedouble.media import frame_from_array
from facedouble.surface import atlas, landmarks
from facedouble.tracking.crop import Crop
from facedouble.tracking.track import Track
from facedouble.tracking.window import Window, transform

SIDE = 4.2  # eye distances: the face, an open jaw and the hairline
MARGIN = 1.6  # eye distances around the face that a `Crop` needs, to hold the whole square even in profile
_CALM = 4.0  # frames; the square follows the head, and not its nods
_SLACK = 0.25  # eye distances that a fast head may run ahead of the square
_POSE_LINES = (
    (landmarks.OUTLINE, (255, 255, 255)),
    *((points, (0, 255, 0)) for points in (*landmarks.EYES, *landmarks.BROWS)),
    *((points[1:], (0, 0, 255)) for points in landmarks.IRISES),
    (landmarks.LIPS, (255, 0, 0)),
    (landmarks.MOUTH, (255, 255, 0)),
)


def steady_windows(track: Track) -> dict[int, Window]:
    """By frame number. They are never rolled, as video models know an upright world."""
    surfaces = (atlas.vertices(mesh)[:, :2].astype(float) for mesh in track.meshes)
    centres = np.array([(surface.min(axis=0) + surface.max(axis=0)) / 2 for surface in surfaces])
    units = np.exp(gaussian_filter1d(np.log(track.pose.scale.astype(float)), _CALM, mode="nearest"))[:, None]
    lag = gaussian_filter1d(centres, _CALM, axis=0, mode="nearest") - centres
    centres += _SLACK * units * np.tanh(lag / (_SLACK * units))
    return {n: Window(x, y, SIDE * unit) for n, (x, y), unit in zip(track.numbers, centres, units[:, 0], strict=True)}


def cut(picture: np.ndarray, crop: Crop, window: Window, size: int, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
    """From a picture of the crop's box (h × w × 3, working space) to uint8 RGB, size × size."""
    frame = frame_from_array(picture)
    frame.pixel_aspect = crop.aspect
    return _in_crop(window, crop).cut(frame, size, border)


def cut_mask(matte: np.ndarray, crop: Crop, window: Window, size: int) -> np.ndarray:
    """uint8, size × size: white where the face is replaced."""
    return cut(cv2.merge([matte] * 3), crop, window, size, cv2.BORDER_CONSTANT)[..., 0]


def lay_back(square: np.ndarray, crop: Crop, window: Window) -> np.ndarray:
    """A float32 square as a picture of the crop's box, and zero beyond the square."""
    return crop.laid_back(square, _in_crop(window, crop))


def draw_pose(mesh: np.ndarray, window: Window, size: int) -> np.ndarray:
    """Jaw, brows, eyes and lips as lines on black, from a mesh in shown pixels: uint8 RGB, size × size."""
    fraction_bits = 4
    points = np.round(transform(window.to_cut_out(size), mesh) * 2**fraction_bits).astype(np.int32)
    picture = np.zeros((size, size, 3), np.uint8)
    for line, colour in _POSE_LINES:
        cv2.polylines(picture, [points[line]], True, colour, max(1, size // 200), cv2.LINE_AA, fraction_bits)
    return picture


def _in_crop(window: Window, crop: Crop) -> Window:
    return replace(window, x=window.x - crop.box.x * crop.aspect, y=window.y - crop.box.y)
