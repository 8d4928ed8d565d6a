"""The per-pixel work of the mesh engine."""

import numba
import numpy as np

from facedouble.tracking.unwrap import BLACK

_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)  # Python's own would widen the arithmetic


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


@numba.njit(inline="always")
def _spot(u: float, v: float, layer: np.ndarray) -> tuple[np.uint64, np.uint64, np.uint64, float, float]:
    """Where a place lies in the flattened map: its texel, the steps right and down, and the shares of those."""
    size, last = np.float32(len(layer)), np.float32(len(layer) - 1.001)
    x, y = min(max(u * size - _HALF, _ZERO), last), min(max(v * size - _HALF, _ZERO), last)
    right, down = np.uint64(layer.shape[2]), np.uint64(layer.shape[2] * len(layer))  # unsigned indices are unchecked
    return np.uint64(np.int32(y)) * down + np.uint64(np.int32(x)) * right, right, down, x - np.floor(x), y - np.floor(y)


@numba.njit(inline="always")
def _bilinear(flat: np.ndarray, spot: tuple[np.uint64, np.uint64, np.uint64, float, float], channel: int) -> float:
    start, right, down, across, below = spot
    at = start + np.uint64(channel)
    top = flat[at] + across * (flat[at + right] - flat[at])
    bottom = flat[at + down] + across * (flat[at + down + right] - flat[at + down])
    return top + below * (bottom - top)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def repaint(plate: np.ndarray, places: np.ndarray, skins: np.ndarray, light: np.ndarray, grain: float) -> np.ndarray:
    """The new skin under this frame's light, with what the plate does that the actor's steady face does not.

    `plate` (h × w × 4) is the warped colour and cover. The others are surface maps: `skins` holds the new colour,
    `Look.follow`, the actor's colour and the steady matte, and `light` a gain of colour and this frame's matte.
    """
    height, width = plate.shape[:2]
    out = np.empty((height, width, 3), np.float32)
    black, noise, skin, gains = np.float32(BLACK), np.float32(grain), skins.ravel(), light.ravel()
    for y in range(height):
        for x in range(width):
            for c in range(3):
                out[y, x, c] = plate[y, x, c]
            if places[y, x, 0] < 0:
                continue
            fine, coarse = (
                _spot(places[y, x, 0], places[y, x, 1], skins),
                _spot(places[y, x, 0], places[y, x, 1], light),
            )
            matte, follow = _bilinear(skin, fine, 7) * _bilinear(gains, coarse, 3), _bilinear(skin, fine, 3)
            bare = _ONE - min(max(plate[y, x, 3], _ZERO), _ONE)
            for c in range(3):
                value, gain = plate[y, x, c], _bilinear(gains, coarse, c)
                change = (max(value, _ZERO) + black) / (_bilinear(skin, fine, 4 + c) * gain) - _ONE
                change = bare * (follow * change + (_ONE - follow) * min(max(change, -noise), noise))
                out[y, x, c] = value + matte * (_bilinear(skin, fine, c) * gain * (_ONE + change) - black - value)
    return out


@numba.njit(cache=True, nogil=True, fastmath=True)
def unpack(layers: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From each pixel's shift and place (h × w × 4) to its source, its place, and 1 if it is on the face or moves."""
    height, width = layers.shape[:2]
    sources, places = np.empty((height, width, 2), np.float32), np.empty((height, width, 2), np.float32)
    moved = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            across, down = layers[y, x, 0], layers[y, x, 1]
            sources[y, x, 0], sources[y, x, 1] = np.float32(x) + across, np.float32(y) + down
            places[y, x, 0], places[y, x, 1] = layers[y, x, 2], layers[y, x, 3]
            moved[y, x] = (layers[y, x, 2] >= 0) | (abs(across) + abs(down) > least)
    return sources, places, moved
