"""Draws a triangle mesh, carrying four numbers from each vertex to each pixel."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True, fastmath=True)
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
        inverse = np.float32(1) / area
        left, right = max(int(np.ceil(ax + min(0, bx, cx))), 0), min(int(ax + max(0, bx, cx)) + 1, width)
        top, bottom = max(int(np.ceil(ay + min(0, by, cy))), 0), min(int(ay + max(0, by, cy)) + 1, height)
        for row in range(top, bottom):
            y = np.float32(row) - ay
            for column in range(left, right):
                x = np.float32(column) - ax
                to_b, to_c = (x * cy - y * cx) * inverse, (y * bx - x * by) * inverse
                if to_b < -1e-4 or to_c < -1e-4 or to_b + to_c > 1.0001:
                    continue
                z = az + to_b * bz + to_c * cz
                if z < nearest[row, column]:
                    nearest[row, column] = z
                    to_a = np.float32(1) - to_b - to_c
                    for k in range(4):
                        out[row, column, k] = to_a * values[a, k] + to_b * values[b, k] + to_c * values[c, k]
