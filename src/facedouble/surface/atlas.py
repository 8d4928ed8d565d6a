"""The surface map: one flat layout of the face that every mesh shares.

A point of the map is the same spot of skin on every face and in every frame. `training/prior` fits the layout.
"""

import functools
from dataclasses import dataclass
from importlib import resources

import cv2
import numpy as np

from facedouble.surface import landmarks
from facedouble.surface.raster import rasterise, vertex_normals

SPAN = 3.2  # eye distances across the map, and down it
EYE_LINE = 1.2  # eye distances from the top of the map

# The tracked mesh stops halfway up the forehead, so these points of its outline get a twin nearer the hairline.
_BROW_LINE = np.array([162, 21, 54, 103, 67, 109, 10, 338, 297, 332, 284, 251, 389])
_CROWN_RISE = np.array([0.06, 0.18, 0.3, 0.36, 0.38, 0.38, 0.38, 0.38, 0.38, 0.36, 0.3, 0.18, 0.06], np.float32)
CROWN = landmarks.SKIN_COUNT + np.arange(len(_BROW_LINE))
BORDER = np.concatenate([CROWN, landmarks.OUTLINE[7:30]])


@dataclass(frozen=True)
class Atlas:
    shape: np.ndarray  # the mean face: 478 × 3, head space
    mirror: np.ndarray  # each landmark's twin on the other side
    places: np.ndarray  # vertices × 2: eye distances right of the middle and below the eyes
    triangles: np.ndarray  # wound clockwise as seen from the front

    def texels(self, size: int) -> np.ndarray:
        """The vertices in a map `size` wide."""
        return ((self.places + np.array([SPAN / 2, EYE_LINE])) * (size / SPAN) - 0.5).astype(np.float32)


@functools.cache
def atlas() -> Atlas:
    with resources.files(__package__).joinpath("atlas.npz").open("rb") as file:
        return Atlas(**np.load(file))


def mirrored(shape: np.ndarray) -> np.ndarray:
    """Of shapes in head space, ... × 478 × 3."""
    return shape[..., atlas().mirror, :] * np.array([-1, 1, 1], np.float32)


def vertices(mesh: np.ndarray) -> np.ndarray:
    """The surface's vertices for a tracked mesh: its skin points, then the crown."""
    return np.concatenate([mesh[: landmarks.SKIN_COUNT], _crown() @ mesh[: landmarks.SKIN_COUNT]], dtype=np.float32)


@functools.cache
def _crown() -> np.ndarray:
    """Each of its points as a weighted sum of the skin's."""
    point = np.eye(landmarks.SKIN_COUNT, dtype=np.float32)
    bridge = point[landmarks.NOSE_BRIDGE]
    rise = point[landmarks.FOREHEAD] - bridge + 0.25 * (point[landmarks.EARS].mean(axis=0) - bridge)
    return point[_BROW_LINE] + _CROWN_RISE[:, None] * rise


def facing(points: np.ndarray) -> np.ndarray:
    """Per vertex, the cosine between the surface's normal and the direction of the camera."""
    return -normals(points)[:, 2]


def normals(points: np.ndarray) -> np.ndarray:
    return vertex_normals(np.ascontiguousarray(points, np.float32), atlas().triangles)


def spread(values: np.ndarray, size: int, outside: float = 0.0) -> np.ndarray:
    """Values at the vertices (vertices × 4 or fewer), interpolated over a map: size × size × 4."""
    points = np.zeros((len(values), 3), np.float32)
    points[:, :2] = atlas().texels(size)
    padded = np.zeros((len(values), 4), np.float32)
    padded[:, : values.shape[1]] = values
    out = np.full((size, size, 4), outside, np.float32)
    rasterise(points, atlas().triangles, padded, out)
    return out


def look_up(layer: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A map's value at each of `places` (h × w × 2, from 0 to 1), and 0 for those off the map."""
    return cv2.remap(layer, places * np.float32(len(layer)) - np.float32(0.5), None, cv2.INTER_LINEAR)


@functools.lru_cache(maxsize=64)
def region(outline: tuple[int, ...], size: int) -> np.ndarray:
    """The part of the map inside these vertices: size × size, 0 to 1."""
    mask = np.zeros((size * 4, size * 4), np.uint8)
    cv2.fillPoly(mask, [np.round(atlas().texels(size * 4)[list(outline)]).astype(np.int32)], 255)
    return cv2.resize(mask, (size, size), interpolation=cv2.INTER_AREA) / np.float32(255)


@functools.lru_cache(maxsize=16)
def coordinates(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each texel's place: eye distances right of the middle, and below the eyes."""
    steps = ((np.arange(size) + 0.5) * SPAN / size).astype(np.float32)
    x, y = np.meshgrid(steps - SPAN / 2, steps - EYE_LINE)
    return x, y
