"""For each pixel of a crop with a reshaped face: where in the plate it comes from, and its spot on the surface map."""

import cv2
import numpy as np

from facedouble.surface import atlas, landmarks, maps
from facedouble.surface.raster import rasterise
from facedouble.tracking.crop import Crop

# In eye distances.
_CELL = 0.04  # of the grid that holds the shifts
_SMOOTHING = 0.03  # enough that neither the mesh's creases nor the nose's silhouette tear the picture
_GIVE = 0.11  # the background gives way over about twice this


def warp(crop: Crop, reshaped: np.ndarray) -> np.ndarray:
    """h × w × 4: the way from each pixel to its source, and its place as in `Patch`."""
    height, width = crop.cover.shape
    source, target = (crop.pixels(atlas.vertices(mesh)) for mesh in (crop.mesh, reshaped))
    unit = float(landmarks.eye_distance(crop.mesh))
    cell = np.float32(max(_CELL * unit, 1.0))
    field = _shift_field(
        source / cell, target / cell, (int(height / cell) + 2, int(width / cell) + 2), float(unit / cell)
    )
    field *= cell * _freedom(crop.cover, field.shape[:2], float(cell), unit)[..., None]

    for _ in range(2):  # each vertex goes where the smoothed field, and not its own shift, puts it
        at = target[None, :, :2] / cell
        shifts = cv2.remap(field, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
        target[:, :2] = source[:, :2] - shifts

    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    layers = np.dstack([field, np.full_like(field, -1)])
    layers = cv2.warpAffine(layers, np.eye(2, 3) / cell, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    places = (atlas.atlas().texels(1) + 0.5).astype(np.float32)
    rasterise(target, atlas.atlas().triangles, np.hstack([shifts, places]), layers)
    return layers


def _freedom(cover: np.ndarray, size: tuple[int, ...], cell: float, unit: float) -> np.ndarray:
    """On the grid of shifts: 0 by a hand or hair. Those stay where they are, so the skin beside them can't slide."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cells = cv2.warpAffine(cover, np.eye(2, 3) * cell, size[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return maps.ramp(cv2.GaussianBlur(cells, (0, 0), _GIVE * unit / cell), 0.6, 0.1)


def _shift_field(source: np.ndarray, target: np.ndarray, size: tuple[int, int], unit: float) -> np.ndarray:
    """The vertices' shifts as one smooth field that fades out around the face. All is in the cells of its grid."""
    values, drawn = np.ones((len(source), 4), np.float32), np.zeros((*size, 4), np.float32)
    values[:, :2] = (source - target)[:, :2]
    rasterise(target, atlas.atlas().triangles, values, drawn)
    near, far = (cv2.GaussianBlur(drawn, (0, 0), sigma * unit) for sigma in (_SMOOTHING, _GIVE))
    # Near the edge only the wide blur counts: a cheek that is turned away leaves no room for anything sharper.
    across, down, weight, _ = cv2.split(near * maps.ramp(far[..., 2:3], 0.6, 1.0) + np.float32(0.03) * far)
    scale = maps.ramp(far[..., 2], 0.01, 0.45) / (weight + 1e-6)
    return cv2.merge([across * scale, down * scale])
