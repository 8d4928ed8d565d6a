"""The new face with alpha, solved from the plate and the output so that laying it over the one gives the other."""

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.media import Frame
from facedouble.media.conversion import colour_of
from facedouble.media.pass_writers import pass_type

_TINY = np.float32(1e-9)


def solve_layer(plate: Frame, output: Frame, matte: np.ndarray, linear: bool) -> np.ndarray:
    """RGBA, h × w × 4: premultiplied light if `linear`, and otherwise straight codes from 0 to 1."""
    layer = np.zeros((*matte.shape, 4), np.float32)
    box = Box(*cv2.boundingRect((matte > 0).astype(np.uint8)))
    if box.empty:
        return layer
    before, after, alpha = colour_of(plate, box, linear), colour_of(output, box, linear), matte[box.slices][..., None]
    if linear:
        colour = after - (1 - alpha) * before
    else:
        before, after = before.clip(0, 1), after.clip(0, 1)
        # Under a faint alpha, the colour that makes the change could lie past black or white.
        room = np.where(after > before, 1 - before, before)
        alpha = np.maximum(alpha, (np.abs(after - before) / (room + _TINY)).max(axis=2, keepdims=True))
        steps = np.iinfo(pass_type(plate)).max
        alpha = np.rint(alpha * steps) / steps  # as it will be stored
        colour = (after - (1 - alpha) * before) / (alpha + _TINY)
    layer[box.slices] = np.dstack([colour, alpha]) * (alpha > 0)
    return layer
