"""Draws a triangle mesh, carrying four numbers from each vertex to each pixel."""

from typing import Any

import numba
import numpy as np

from facedouble.surface.quads import load, store

_SLACK = np.float32(1e-4)  # of a triangle, so that rounding leaves no crack between two


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def rasterise(points: np.ndarray, triangles: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Fills the pixels of `out` (h × w × 4) that the mesh covers, from the triangle with the least z.

    `points` is n × 3 in the pixels of `out` and `values` is n × 4, both float32.
    """
    height, width = out.shape[:2]
    nearest = np.full((height, width), np.float32(1e30))
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay, az = points[a, 0], points[a, 1], points[a, 2]
        bx, by, bz = points[b, 0] - ax, points[b, 1] - ay, points[b, 2] - az
        cx, cy, cz = points[c, 0] - ax, points[c, 1] - ay, points[c, 2] - az
        area = bx * cy - by * cx
        if abs(area) < 1e-6:
            continue
        # The shares of corners b and c change by so much from one column, and one row, to the next.
        b_across, c_across, b_down, c_down = cy / area, -by / area, -cx / area, bx / area
        at_a = load(values, 4 * a)
        to_b, to_c = load(values, 4 * b) - at_a, load(values, 4 * c) - at_a
        across, z_across = to_b * b_across + to_c * c_across, bz * b_across + cz * c_across
        leftmost, rightmost = min(np.float32(0), bx, cx), max(np.float32(0), bx, cx)
        for row in range(max(int(np.ceil(ay + min(0, by, cy))), 0), min(int(ay + max(0, by, cy)) + 1, height)):
            b_share, c_share = b_down * (np.float32(row) - ay), c_down * (np.float32(row) - ay)
            left, right = _narrowed(leftmost, rightmost, b_share, b_across)
            left, right = _narrowed(left, right, c_share, c_across)
            left, right = _narrowed(left, right, np.float32(1) - b_share - c_share, -b_across - c_across)
            if left > right:
                continue
            value, z, depths = at_a + to_b * b_share + to_c * c_share, az + bz * b_share + cz * c_share, nearest[row]
            for column in range(max(int(np.ceil(ax + left)), 0), min(int(np.floor(ax + right)) + 1, width)):
                x = np.float32(column) - ax
                if z + z_across * x < depths[np.uint64(column)]:
                    depths[np.uint64(column)] = z + z_across * x
                    store(out, 4 * (row * width + column), value + across * x)


@numba.njit(inline="always")
def _narrowed(left: Any, right: Any, share: np.float32, slope: np.float32) -> tuple[Any, Any]:
    """The part of a span where `share + slope * x` is not negative."""
    if slope > 0:
        return max(left, (-_SLACK - share) / slope), right
    if slope < 0:
        return left, min(right, (-_SLACK - share) / slope)
    return left, right


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def vertex_normals(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Unit vectors, n × 3: the mean of those of each vertex's triangles, by area."""
    normals = np.zeros((len(points), 3), np.float32)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            outward = (points[c, u] - points[a, u]) * (points[b, v] - points[a, v])
            outward -= (points[c, v] - points[a, v]) * (points[b, u] - points[a, u])
            for corner in range(3):
                normals[triangles[index, corner], axis] += outward
    for index in range(len(points)):
        length = max(np.sqrt(normals[index, 0] ** 2 + normals[index, 1] ** 2 + normals[index, 2] ** 2), 1e-9)
        for axis in range(3):
            normals[index, axis] /= length
    return normals
