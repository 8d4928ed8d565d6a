"""The per-pixel work of the mesh engine."""

from typing import Any

import numba
import numpy as np

from facedouble.surface.quads import Quad, lane, least, load, load_rgb, most, prefetch, store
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
def _between(picture: np.ndarray, x: np.float32, y: np.float32) -> tuple[Any, ...]:
    """The pixel above and left of a point, the one below that, and how far across and down the point lies."""
    height, width = picture.shape[:2]
    x, y = _within(x, np.float32(width - 1)), _within(y, np.float32(height - 1))
    column, row = min(np.int64(x), width - 2), min(np.int64(y), height - 2)
    return row * width + column, (row + 1) * width + column, x - np.float32(column), y - np.float32(row)


@_inlined
def _blend(corners: tuple[Quad, ...], across: np.float32, down: np.float32) -> Quad:
    top, bottom = corners[0] + (corners[1] - corners[0]) * across, corners[2] + (corners[3] - corners[2]) * across
    return top + (bottom - top) * down


@_inlined
def _texel(layer: np.ndarray, spot: tuple[Any, ...], channel: int) -> Quad:
    step = layer.shape[2]
    top, bottom = spot[0] * step + channel, spot[1] * step + channel
    corners = load(layer, top), load(layer, top + step), load(layer, bottom), load(layer, bottom + step)
    return _blend(corners, spot[2], spot[3])


@_inlined
def _linear(rgb: np.ndarray, spot: tuple[Any, ...]) -> Quad:
    top, bottom = 3 * spot[0], 3 * spot[1]  # only the last could be the picture's last
    corners = load(rgb, top), load(rgb, top + 3), load(rgb, bottom), load_rgb(rgb, bottom + 3)
    return _blend(corners, spot[2], spot[3])


@_inlined
def _keys(share: np.float32) -> tuple[np.float32, ...]:
    """The weights of Keys' cubic, with a = −0.75."""
    a, rest = np.float32(-0.75), _ONE - share
    before, after = a * share * rest * rest, a * rest * share * share
    eased = share * share * (np.float32(3) - share - share)
    return before, _ONE - eased - after, eased - before, after


@_inlined
def _cubic_line(rgb: np.ndarray, at: int, weights: tuple[np.float32, ...]) -> Quad:
    near = load(rgb, at + 3) * weights[1] + load(rgb, at + 6) * weights[2]
    return near + load(rgb, at) * weights[0] + load_rgb(rgb, at + 9) * weights[3]


@_inlined
def _cubic(rgb: np.ndarray, spot: tuple[Any, ...]) -> Quad:
    """At least two pixels inside the edge."""
    across, down, line = _keys(spot[2]), _keys(spot[3]), 3 * rgb.shape[1]
    at = 3 * spot[0] - 3
    near = _cubic_line(rgb, at, across) * down[1] + _cubic_line(rgb, at + line, across) * down[2]
    return near + _cubic_line(rgb, at - line, across) * down[0] + _cubic_line(rgb, at + 2 * line, across) * down[3]


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def repaint(
    rgb: np.ndarray,
    cover: np.ndarray,
    warp: np.ndarray,
    sharp: np.ndarray,
    skins: np.ndarray,
    light: np.ndarray,
    grain: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The new skin under this frame's light, with what the plate does that the actor's steady face does not.

    `rgb` and `cover` are the crop's, and `warp` is each pixel's shift and place. Cubic interpolation is kept for the
    pixels that are `sharp`. The others are surface maps: `skins` holds the new colour, `Look.follow`, the actor's
    colour and the steady matte, and `light` a gain of colour and this frame's matte.
    Returns the colour, and 1 for each pixel that is on the face or has moved.
    """
    height, width = cover.shape
    # A quad runs one float past its pixel's three.
    out, changed = np.empty(height * width * 3 + 1, np.float32), np.ones((height, width), np.float32)
    black, noise, fine, coarse = np.float32(BLACK), np.float32(grain), np.float32(len(skins)), np.float32(len(light))
    covers = cover.ravel()
    for row in range(height):
        for column in range(width):
            pixel = row * width + column
            own = load(warp, 4 * pixel)
            x, y, u, v = np.float32(column) + lane(own, 0), np.float32(row) + lane(own, 1), lane(own, 2), lane(own, 3)
            if u < 0 and abs(lane(own, 0)) + abs(lane(own, 1)) <= LEAST_SHIFT:
                changed[row, column] = _ZERO
                store(out, 3 * pixel, load_rgb(rgb, 3 * pixel))
                continue
            source = _between(rgb, x, y)
            cubic = sharp[row, column] and 1 <= x < width - 2 and 1 <= y < height - 2
            value = _cubic(rgb, source) if cubic else _linear(rgb, source)
            if u >= 0:
                spot = _between(skins, u * fine - _HALF, v * fine - _HALF)
                prefetch(skins, 8 * (spot[1] + 2 * len(skins)))  # for the rows to come, as the map outgrows the cache
                new, old = _texel(skins, spot, 0), _texel(skins, spot, 4)
                gain = _texel(light, _between(light, u * coarse - _HALF, v * coarse - _HALF), 0)
                matte, follow = lane(old, 3) * lane(gain, 3), lane(new, 3)
                bare = _ONE - _within(covers[np.uint64(source[0])], _ONE)  # it is too soft to need interpolating
                change = (most(value, _ZERO) + black) / (old * gain) - _ONE
                change = (change * follow + least(most(change, -noise), noise) * (_ONE - follow)) * bare
                value = value + (new * gain * (change + _ONE) - black - value) * matte
            store(out, 3 * pixel, value)
    return out[:-1].reshape(height, width, 3), changed
