"""The per-pixel work of the mesh engine."""

from typing import Any

import numba
import numpy as np

from facedouble.surface.quads import Quad, lane, least, load, load_rgb, most, store
from facedouble.tracking.unwrap import BLACK

LEAST_SHIFT = np.float32(0.04)  # pixels
GRAIN = np.float32(0.025)  # detail this faint, as a share of the brightness, is pores and noise, and always stays
_DRAG = np.float32(2)  # the cover is soft, and is already half there at a thing's edge
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)  # Python's own would widen the arithmetic
# By LLVM, and not by Numba, which would count references to the arrays at every pixel.
_inlined = numba.njit(forceinline=True, fastmath=True, error_model="numpy")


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
def _bands(detail: np.ndarray, spot: tuple[Any, ...], middle: np.float32, finest: np.float32) -> np.float32:
    """The weighted sum of a map's two channels. One quad holds both of two texels side by side."""
    top = load(detail, 2 * spot[0])
    both = top + (load(detail, 2 * spot[1]) - top) * spot[3]
    left, right = lane(both, 0) * middle + lane(both, 1) * finest, lane(both, 2) * middle + lane(both, 3) * finest
    return left + (right - left) * spot[2]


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
    rgb: np.ndarray, cover: np.ndarray, warp: np.ndarray, skins: np.ndarray, detail: np.ndarray, gains: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The warped plate with its smooth skin exchanged for the new one, and its finer detail laid back on top.

    `rgb` and `cover` are the crop's, and `warp` is each pixel's shift and place. `skins` is a surface map of the old
    colour, the share of its detail that stays, a gain of colour, and the share of the portrait's detail that comes in.
    `detail` and `gains` are those of `Detail`.
    Returns the colour, and 1 for each pixel that is on the face or has moved.
    """
    height, width = cover.shape
    # A quad runs one float past its pixel's three.
    out, changed = np.empty(height * width * 3 + 1, np.float32), np.ones((height, width), np.float32)
    black, coarse, fine = np.float32(BLACK), np.float32(len(skins)), np.float32(len(detail))
    covers, (middle, finest), detailed = cover.ravel(), gains, gains.any()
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
            cubic = u >= 0 and 1 <= x < width - 2 and 1 <= y < height - 2  # the backdrop does without
            value = _cubic(rgb, source) if cubic else _linear(rgb, source)
            if u >= 0:
                spot = _between(skins, u * coarse - _HALF, v * coarse - _HALF)
                old, gain = _texel(skins, spot, 0), _texel(skins, spot, 4)
                # Whatever covers the face stays where it is, so no copy of it may be dragged out beside it.
                dragged = _within(_DRAG * (covers[np.uint64(source[0])] - covers[pixel]), _ONE)
                lost, own, grain = _ONE - lane(old, 3) * (_ONE - dragged), value + black - old, old * GRAIN
                value = (old + own - (own - least(most(own, grain * -_ONE), grain)) * lost) * gain
                if detailed:
                    spot = _between(detail, u * fine - _HALF, v * fine - _HALF)
                    value = value * (_ONE + lane(gain, 3) * _bands(detail, spot, middle, finest))
                value = value - black
            store(out, 3 * pixel, value)
    return out[:-1].reshape(height, width, 3), changed
