"""A whole frame's matte and ST map, from the faces that were drawn on it."""

from collections.abc import Iterable

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.media import Frame

_FAINTEST = np.float32(1 / 255)  # so that no changed pixel rounds to black
_CHROMA_FILTER = 5  # times `Frame.chroma_reach`: the shared sample, and two more for a player's bicubic filter


def over_shared_chroma(matte: np.ndarray, frame: Frame, times: int = 1) -> np.ndarray:
    """Each pixel takes the greatest value among those that may share its chroma."""
    across, down = frame.chroma_reach
    return cv2.dilate(matte, np.ones((2 * times * down + 1, 2 * times * across + 1), np.uint8))


def whole_matte(frame: Frame, faces: Iterable[tuple[Box, np.ndarray]]) -> np.ndarray:
    """h × w, above 0 wherever the frame may differ from the plate. Each face is a box and its matte."""
    matte = np.zeros((frame.height, frame.width), np.float32)
    for box, own in faces:
        matte[box.slices] += own * (1 - matte[box.slices])
    fringe = over_shared_chroma((matte > 0) * _FAINTEST, frame, _CHROMA_FILTER)
    return np.maximum(over_shared_chroma(matte, frame), fringe)


def st_map(frame: Frame, faces: Iterable[tuple[Box, np.ndarray, np.ndarray]]) -> np.ndarray:
    """h × w × 4: S, T from the bottom, 0, and how much of the surface shows. Each face is a box, matte and places."""
    whole = np.zeros((frame.height, frame.width, 4), np.float32)
    for box, matte, places in faces:
        region = whole[box.slices]
        shown = (places[..., 0] >= 0) & (matte >= region[..., 3])
        region[shown] = np.dstack([places[..., 0], 1 - places[..., 1], np.zeros_like(matte), matte])[shown]
    return whole
