"""Blends a patch into its frame, with the watermark on it, behind whatever is in front of the face."""

import numba
import numpy as np

from facedouble.engines.interface import Patch
from facedouble.media import Frame
from facedouble.surface import atlas, landmarks
from facedouble.tracking.crop import Crop
from facedouble.watermark.pattern import mark_at

DARK = 0.15  # below this brightness the mark fades, so that black stays black
GREY = (0.01, 0.05)  # between these amounts of colour the mark's own comes in, so that a grey plate stays grey
GREY_GAIN = 3.5  # on the mark's brightness, where it has no colour to help it

_CELLS = 40  # to an eye distance. The mark is looked up once a cell, as it changes by a fraction of a level across one
_ZERO, _ONE = np.float32(0), np.float32(1)  # Python's own would widen the arithmetic


def composite(frame: Frame, crop: Crop, patch: Patch, holdout: np.ndarray | None = None) -> np.ndarray:
    """Changes `frame` in place, and returns the matte over the crop's box. `holdout` is the whole frame's."""
    matte = patch.matte * (1 - crop.cover)
    if holdout is not None:
        matte *= 1 - holdout[crop.box.slices]
    under = frame.read(crop.box) if frame.touched else crop.rgb  # a neighbour's new face may reach into this box
    unit = float(landmarks.eye_distance(crop.mesh))
    cell = min(max(round(unit / _CELLS), 1), *matte.shape)
    mark = atlas.look_up(mark_at(frame.time, unit), patch.places[cell // 2 :: cell, cell // 2 :: cell])
    under, over, matte = (np.ascontiguousarray(array, np.float32) for array in (under, patch.rgb, matte))
    frame.paste(crop.box, blend_marked(under, over, matte, mark, cell), matte)
    return matte


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def blend_marked(under: np.ndarray, over: np.ndarray, matte: np.ndarray, mark: np.ndarray, cell: int) -> np.ndarray:
    """`over`, marked, laid on `under`. `mark` holds Y', Cb and Cr for each square of `cell` pixels."""
    height, width = matte.shape
    out, line = np.empty_like(under), np.empty((3, width), np.float32)
    cells = np.minimum(np.arange(width) // cell, mark.shape[1] - 1).astype(np.uint32)
    for y in range(height):
        if y % cell == 0:
            row = mark[min(y // cell, len(mark) - 1)]
            for x in range(width):
                line[0, x], line[1, x], line[2, x] = row[cells[x], 0], row[cells[x], 1], row[cells[x], 2]
        # Flat rows and no branches, so that the compiler takes eight pixels at a time.
        old, new, mixed, shares = under[y].ravel(), over[y].ravel(), out[y].ravel(), matte[y]
        for x in range(width):
            r, g, b, share = new[3 * x], new[3 * x + 1], new[3 * x + 2], shares[x]
            lit = min(max(max(r, g, b) * np.float32(1 / DARK), _ZERO), _ONE)
            colour = (abs(r - g) + abs(b - g) - np.float32(GREY[0])) * np.float32(1 / (GREY[1] - GREY[0]))
            colour = lit * min(max(colour, _ZERO), _ONE)
            luma = line[0, x] * (lit + np.float32(GREY_GAIN - 1) * (lit - colour))
            blue, red = line[1, x] * colour, line[2, x] * colour
            r += luma + np.float32(1.402) * red
            g += luma - np.float32(0.344) * blue - np.float32(0.714) * red
            b += luma + np.float32(1.772) * blue
            mixed[3 * x] = old[3 * x] * (_ONE - share) + r * share
            mixed[3 * x + 1] = old[3 * x + 1] * (_ONE - share) + g * share
            mixed[3 * x + 2] = old[3 * x + 2] * (_ONE - share) + b * share
    return out
