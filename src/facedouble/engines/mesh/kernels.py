"""The per-pixel work of the mesh engine."""

from typing import Any

import numba
import numpy as np

from facedouble.surface.quads import Quad, lane, least, load, most, store
from facedouble.tracking.unwrap import BLACK

LEAST_SHIFT = np.float32(0.04)  # pixels
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)  # Python's own would widen the arithmetic
# By LLVM, and not by Numba, which would count references to the arrays at every pixel.
_inlined = numba.njit(forceinline=True, fastmath=True, error_model="numpy")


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


@_inlined
def _within(value: Any, last: Any) -> np.float32:
    return min(max(value, _ZERO), last)


@_inlined
def _linear(picture: np.ndarray, x: np.float32, y: np.float32, channel: int) -> Quad:
    """Four channels between pixels. The edge repeats."""
    height, width, step = picture.shape
    x, y = _within(x, np.float32(width - 1)), _within(y, np.float32(height - 1))
    column, row = min(np.int64(x), width - 2), min(np.int64(y), height - 2)
    at, across, down = (row * width + column) * step + channel, x - np.float32(column), y - np.float32(row)
    top, bottom = load(picture, at), load(picture, at + width * step)
    top = top + (load(picture, at + step) - top) * across
    bottom = bottom + (load(picture, at + (width + 1) * step) - bottom) * across
    return top + (bottom - top) * down


@_inlined
def _keys(share: np.float32) -> tuple[np.float32, ...]:
    """The weights of Keys' cubic, with a = −0.75."""
    a, rest = np.float32(-0.75), _ONE - share
    before, after = a * share * rest * rest, a * rest * share * share
    eased = share * share * (np.float32(3) - share - share)
    return before, _ONE - eased - after, eased - before, after


@_inlined
def _cubic(picture: np.ndarray, x: np.float32, y: np.float32) -> Quad:
    """At least two pixels inside the edge."""
    column, row, width = np.int64(x), np.int64(y), picture.shape[1]
    across, down = _keys(x - np.float32(column)), _keys(y - np.float32(row))
    total = load(picture, 0) * _ZERO
    for line in range(4):
        at = 4 * ((row + line - 1) * width + column - 1)
        near = load(picture, at + 4) * across[1] + load(picture, at + 8) * across[2]
        total = total + (near + load(picture, at) * across[0] + load(picture, at + 12) * across[3]) * down[line]
    return total


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def repaint(
    plate: np.ndarray, warp: np.ndarray, sharp: np.ndarray, skins: np.ndarray, light: np.ndarray, grain: float
) -> tuple[np.ndarray, np.ndarray]:
    """The new skin under this frame's light, with what the plate does that the actor's steady face does not.

    `plate` is colour and cover, and `warp` each pixel's shift and place (both h × w × 4). Cubic interpolation is kept
    for the pixels that are `sharp`. The others are surface maps: `skins` holds the new colour, `Look.follow`, the
    actor's colour and the steady matte, and `light` a gain of colour and this frame's matte.
    Returns the colour, and 1 for each pixel that is on the face or has moved.
    """
    height, width = plate.shape[:2]
    # A quad runs one float past its pixel's three.
    out, changed = np.empty(height * width * 3 + 1, np.float32), np.ones((height, width), np.float32)
    black, noise, fine, coarse = np.float32(BLACK), np.float32(grain), np.float32(len(skins)), np.float32(len(light))
    for row in range(height):
        for column in range(width):
            pixel = row * width + column
            own = load(warp, 4 * pixel)
            x, y, u, v = np.float32(column) + lane(own, 0), np.float32(row) + lane(own, 1), lane(own, 2), lane(own, 3)
            if u < 0 and abs(lane(own, 0)) + abs(lane(own, 1)) <= LEAST_SHIFT:
                changed[row, column], value = _ZERO, load(plate, 4 * pixel)
            elif sharp[row, column] and 1 <= x < width - 2 and 1 <= y < height - 2:
                value = _cubic(plate, x, y)
            else:
                value = _linear(plate, x, y, 0)
            if u >= 0:
                x, y = u * fine - _HALF, v * fine - _HALF
                new, old = _linear(skins, x, y, 0), _linear(skins, x, y, 4)
                gain = _linear(light, u * coarse - _HALF, v * coarse - _HALF, 0)
                matte, follow = lane(old, 3) * lane(gain, 3), lane(new, 3)
                bare = _ONE - _within(lane(value, 3), _ONE)
                change = (most(value, _ZERO) + black) / (old * gain) - _ONE
                change = (change * follow + least(most(change, -noise), noise) * (_ONE - follow)) * bare
                value = value + (new * gain * (change + _ONE) - black - value) * matte
            store(out, 3 * pixel, value)
    return out[:-1].reshape(height, width, 3), changed
