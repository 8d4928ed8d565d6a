"""For each pixel of a crop with a reshaped face: where in the plate it comes from, and its spot on the surface map."""

import functools

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.engines.mesh.kernels import splat_edges
from facedouble.surface import atlas, landmarks
from facedouble.surface.raster import rasterise
from facedouble.tracking.crop import Crop

_CELL = 0.06  # eye distances: the grid on which the background gives way
_REACH = (0.1, 0.22)  # eye distances: how far from the face it does
_TURNED = 0.35  # the cosine to the camera under which skin may be at the silhouette


@functools.cache
def _edges() -> np.ndarray:
    triangles = atlas.atlas().triangles
    return np.unique(np.sort(np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=2).reshape(-1, 2)), axis=0)


def _outer_edges(points: np.ndarray) -> np.ndarray:
    """Those that may lie against the background. The rest would only spread their shifts under the face."""
    outer, edges = atlas.facing(points) < _TURNED, _edges()
    outer[atlas.BORDER] = True
    return edges[outer[edges[:, 0]] | outer[edges[:, 1]]]


def warp(crop: Crop, reshaped: np.ndarray) -> np.ndarray:
    """h × w × 4: the way from each pixel to its source, and its place as in `Patch`."""
    height, width = crop.cover.shape
    source, target = (crop.pixels(atlas.vertices(mesh)) for mesh in (crop.mesh, reshaped))
    unit = float(landmarks.eye_distance(crop.mesh))
    shifts = (source - target)[:, :2]

    cell = max(_CELL * unit, 1.0)
    field = np.zeros((int(height / cell) + 2, int(width / cell) + 2, 2), np.float32)
    reach = np.clip(2.5 * np.linalg.norm(shifts[atlas.BORDER], axis=1).max() / unit, *_REACH) * unit / cell
    splat_edges(target[:, :2] / np.float32(cell), shifts, _outer_edges(target), max(float(reach), 1.5), field)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    layers = np.dstack([field, np.full_like(field, -1)])
    layers = cv2.warpAffine(layers, np.eye(2, 3) / cell, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)

    places = (atlas.atlas().texels(1) + 0.5).astype(np.float32)
    rasterise(target, atlas.atlas().triangles, np.hstack([shifts, places]), layers)
    return layers


def features(crop: Crop, reshaped: np.ndarray) -> np.ndarray:
    """h × w: true around the eyes and the mouth, whose detail is the plate's own."""
    found, points = np.zeros(crop.cover.shape, bool), crop.pixels(reshaped)
    margin = 0.06 * float(landmarks.eye_distance(reshaped))
    for part in (*landmarks.EYES, landmarks.MOUTH):
        if not (box := Box.around(points[part], margin).within(crop.box.width, crop.box.height)).empty:
            found[box.slices] = True
    return found
