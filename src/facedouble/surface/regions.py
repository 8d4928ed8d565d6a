"""The parts of the face on the surface map, each from 0 to 1."""

import functools
from dataclasses import dataclass

import numpy as np

from facedouble.surface import atlas, landmarks, maps


@dataclass(frozen=True)
class Regions:
    inward: np.ndarray  # eye distances from the surface's border
    from_eyes: np.ndarray  # eye distances from the opening of the nearer eye
    from_mouth: np.ndarray  # eye distances from the opening of the mouth
    eyes: np.ndarray
    lips: np.ndarray
    brows: np.ndarray  # generous, as the mesh only roughly finds them
    surface: np.ndarray  # everything but the openings and the very edge
    skin: np.ndarray  # the surface, less lips, brows, lids and nostrils
    beard: np.ndarray  # where one grows
    cheeks: np.ndarray  # skin that no beard, brow or fringe reaches
    moody: np.ndarray  # where a frown leaves its marks, between the brows; and less surely a smile, in the cheeks


def _inside(outline: np.ndarray, size: int) -> np.ndarray:
    return atlas.region(tuple(outline.tolist()), size)


def blob(size: int, x: float, y: float, width: float, height: float) -> np.ndarray:
    """A soft ellipse with these half-axes, and its mirror image."""
    across, down = atlas.coordinates(size)
    return maps.ramp(np.hypot((np.abs(across) - x) / width, (down - y) / height), 1.2, 0.7)


@functools.lru_cache(maxsize=6)
def regions(size: int) -> Regions:
    eyes = _inside(landmarks.EYES[0], size) + _inside(landmarks.EYES[1], size)
    mouth, lips = _inside(landmarks.MOUTH, size), _inside(landmarks.LIPS, size)
    inward = maps.distance(1 - _inside(atlas.BORDER, size))
    from_eyes, from_mouth = maps.distance(eyes), maps.distance(mouth)
    brows = maps.ramp(maps.distance(_inside(landmarks.BROWS[0], size) + _inside(landmarks.BROWS[1], size)), 0.09, 0.04)
    surface = maps.ramp(inward, 0.03, 0.1) * maps.ramp(from_eyes, 0, 0.02) * maps.ramp(from_mouth, 0, 0.03)
    skin = surface * (1 - brows) * maps.ramp(from_eyes, 0.04, 0.1) * maps.ramp(maps.distance(lips), 0.01, 0.05)
    skin *= 1 - blob(size, 0.16, 0.655, 0.15, 0.07)
    x, y = atlas.coordinates(size)
    beard = maps.ramp(y + 0.55 * np.maximum(np.abs(x) - 0.7, 0), 0.68, 0.82)
    cheeks = skin * (1 - beard) * maps.ramp(y, 0.1, 0.25) * maps.ramp(np.abs(x), 1.0, 0.8)
    moody = np.maximum(0.6 * maps.blur(blob(size, 0.85, 0.98, 0.32, 0.42), 0.06), blob(size, 0, -0.34, 0.17, 0.26))
    return Regions(inward, from_eyes, from_mouth, eyes, lips - mouth, brows, surface, skin, beard, cheeks, moody)
