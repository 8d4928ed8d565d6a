"""Blurs a head or a box beyond recognition, for `hide`."""

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.compositing.head_path import Oval
from facedouble.media import Frame
from facedouble.surface import maps

_FEATHER = 1.2  # times the oval, where its blur has faded out
_CELLS = 3  # across a head: too few for any face to be read from them
_FINEST = 0.15  # of those cells, at the start of an ease
_BOX_CELLS = 1.5  # across a box's shorter side, which may be one line of text


def obscure_head(frame: Frame, oval: Oval, radius: float, strength: float = 1.0) -> None:
    """`radius` is the head's own, in shown pixels; the oval may be larger."""
    box = oval.box(frame.pixel_aspect, _FEATHER).within(frame.width, frame.height)
    if box.empty:
        return
    y, x = (axis.astype(np.float32) for axis in np.ogrid[box.slices])
    x, y = x * frame.pixel_aspect - float(oval.centre[0]), y - float(oval.centre[1])
    (xx, xy), (yx, yy) = np.linalg.inv(oval.axes).tolist()
    matte = maps.ramp(cv2.magnitude(xx * x + xy * y, yx * x + yy * y), _FEATHER, 1)
    # It eases as a loss of focus, since a plain fade looks like fog.
    _obscure(frame, box, 2 * radius / _CELLS * max(strength, _FINEST), matte * np.float32(strength**0.5))


def obscure_box(frame: Frame, box: Box) -> None:
    cell = min(box.width * frame.pixel_aspect, box.height) / _BOX_CELLS
    _obscure(frame, box, cell, np.ones((box.height, box.width), np.float32))


def _obscure(frame: Frame, box: Box, cell: float, matte: np.ndarray) -> None:
    """Only one colour a cell is kept, since a plain blur can be partly undone."""
    rgb = frame.read(box)
    across, down = max(1, round(box.width * frame.pixel_aspect / cell)), max(1, round(box.height / cell))
    # Smoothed first, so that the cells don't flicker as the head moves through them, and again to hide them.
    fine = cv2.GaussianBlur(cv2.resize(rgb, (4 * across, 4 * down), interpolation=cv2.INTER_AREA), (0, 0), 1)
    cells = cv2.resize(fine, (across, down), interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(cv2.resize(cells, (8 * across, 8 * down)), (0, 0), 2)
    frame.paste(box, maps.mix(rgb, cv2.resize(smooth, box[2:]), matte), matte)
