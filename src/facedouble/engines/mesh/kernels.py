"""The per-pixel work of the mesh engine."""

import numba
import numpy as np

from facedouble.tracking.unwrap import BLACK


@numba.njit(cache=True, nogil=True, fastmath=True)
def splat_edges(points: np.ndarray, shifts: np.ndarray, edges: np.ndarray, reach: float, field: np.ndarray) -> None:
    """Spreads the shifts of a mesh's edges over a coarse `field` (h × w × 2), fading to nothing `reach` cells away."""
    height, width = field.shape[:2]
    weights = np.full((height, width), np.float32(1e-9))
    for index in range(len(edges)):
        a, b = edges[index, 0], edges[index, 1]
        ax, ay, dx, dy = points[a, 0], points[a, 1], points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
        length = dx * dx + dy * dy + 1e-6
        for row in range(max(int(ay + min(dy, 0) - reach), 0), min(int(ay + max(dy, 0) + reach) + 1, height)):
            for column in range(max(int(ax + min(dx, 0) - reach), 0), min(int(ax + max(dx, 0) + reach) + 1, width)):
                along = min(max(((column - ax) * dx + (row - ay) * dy) / length, 0.0), 1.0)
                apart = (ax + along * dx - column) ** 2 + (ay + along * dy - row) ** 2
                near = 1 - apart / (reach * reach)
                if near > 0:
                    weight = near / (apart + 0.25) ** 2
                    weights[row, column] += weight
                    for axis in range(2):
                        shift = shifts[a, axis] + along * (shifts[b, axis] - shifts[a, axis])
                        field[row, column, axis] += weight * near * near * shift
    for row in range(height):
        for column in range(width):
            for axis in range(2):
                field[row, column, axis] /= weights[row, column]


@numba.njit(cache=True, nogil=True, fastmath=True)
def repaint(plate: np.ndarray, new: np.ndarray, old: np.ndarray, light: np.ndarray, grain: float) -> np.ndarray:
    """The new skin under this frame's light, with what the plate does that the actor's steady face does not.

    All are h × w × 4: colour, then how bare the skin is, `Skin.follow`, the steady matte and this frame's matte.
    """
    height, width = plate.shape[:2]
    out = np.empty((height, width, 3), np.float32)
    black, noise = np.float32(BLACK), np.float32(grain)
    for y in range(height):
        for x in range(width):
            matte = old[y, x, 3] * light[y, x, 3]
            bare, follow = min(max(plate[y, x, 3], np.float32(0)), np.float32(1)), new[y, x, 3]
            for c in range(3):
                value = plate[y, x, c]
                if matte > 0:
                    change = (max(value, np.float32(0)) + black) / (old[y, x, c] * light[y, x, c] + np.float32(1e-6))
                    change -= np.float32(1)
                    change = bare * (follow * change + (np.float32(1) - follow) * min(max(change, -noise), noise))
                    value += matte * (new[y, x, c] * light[y, x, c] * (np.float32(1) + change) - black - value)
                out[y, x, c] = value
    return out
