"""Fits the mean face and lays it flat, which gives `facedouble/surface/atlas.npz`.

python training/prior/fit_atlas.py GALLERY src/facedouble/surface/atlas.npz
"""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import Delaunay

from facedouble.media import frame_from_array, read_picture
from facedouble.surface import atlas, landmarks
from facedouble.surface.pose import Pose
from facedouble.tracking.finder import Finder

FLIP = np.array([-1, 1, 1])
GAPE = 0.13  # the flat face has its mouth ajar, so that no triangle joins the lips


def gallery_meshes(folder: Path) -> np.ndarray:
    """The largest face of each picture, and of its mirror image."""
    finder, meshes = Finder(), []
    for path in sorted(folder.glob("*.jpg")):
        frame = read_picture(path)
        mirrored = frame_from_array(frame.read(frame.box)[:, ::-1].copy())
        meshes += [finder.everyone(picture)[0].mesh for picture in (frame, mirrored)]
    return np.stack(meshes)


def mean_shape(meshes: np.ndarray) -> np.ndarray:
    shape = ((meshes - meshes.mean(axis=1, keepdims=True)) / landmarks.eye_distance(meshes)[:, None, None]).mean(axis=0)
    for _ in range(3):
        shape = Pose.fit(meshes, shape).to_head(meshes).mean(axis=0)
    return (shape - shape[landmarks.EYE_CORNERS.ravel()].mean(axis=0)) / landmarks.eye_distance(shape)


def ajar(shape: np.ndarray) -> np.ndarray:
    """The shape with its lips parted, and their four rings evenly nested."""
    opened, rings = shape.copy(), landmarks.LIP_RINGS
    seam = shape[rings[0, 0], 1]
    side = np.sign(shape[:, 1] - seam)
    side[rings[0, 1:10]], side[rings[0, 11:]] = 1, -1
    reach = np.sqrt(np.maximum(1 - (shape[:, 0] / shape[rings[0, 0], 0]) ** 2, 0))
    opened[:, 1] += side * reach * np.exp(-np.abs(shape[:, 1] - seam) / 0.5) * GAPE / 2
    inner = shape[rings[3]].copy()
    inner[:, 0] = shape[rings[0], 0] * 0.88
    inner[:, 1] = seam + (side * reach)[rings[0]] * GAPE / 2
    opened[rings] = np.linspace(opened[rings[0]], inner, len(rings))
    return opened


def flatten(shape: np.ndarray) -> np.ndarray:
    """A front view that also unrolls the cheeks and tips up the underside of the nose."""
    x, y, z = atlas.vertices(shape).T
    return np.column_stack([x * (1 + 0.22 * np.maximum(z, 0)), y + 0.2 * np.minimum(z + 0.3, 0)])


def triangulate(places: np.ndarray) -> np.ndarray:
    triangles = Delaunay(places).simplices.astype(np.int32)
    edges = {frozenset(triangle[[corner, corner - 1]]) for triangle in triangles for corner in range(3)}
    for outline in (landmarks.MOUTH, *landmarks.EYES):
        crossed = [pair for pair in zip(outline, np.roll(outline, 1), strict=True) if frozenset(pair) not in edges]
        if crossed:
            sys.exit(f"Triangles cross the edge of an opening at {crossed}")
    return triangles


def main(gallery: str, output: str) -> None:
    meshes = gallery_meshes(Path(gallery))
    shape = mean_shape(meshes)
    mirror = linear_sum_assignment(np.linalg.norm(shape[:, None] - shape * FLIP, axis=2))[1]
    shape = (shape + shape[mirror] * FLIP) / 2

    places = flatten(ajar(shape))
    np.savez_compressed(
        output, shape=shape.astype(np.float32), mirror=mirror, places=places, triangles=triangulate(places)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
