"""Knows a person again with no recogniser, when a scene cuts back to the same view of them."""

from typing import NamedTuple

import cv2
import numpy as np

from facedouble.media import Frame
from facedouble.tracking.glimpse import features_of, look_of
from facedouble.tracking.mesh_network import Sighting
from facedouble.tracking.window import Window

_FRAME, _HEAD = (24, 16), (16, 16)  # pixels
_FLOOR = 20  # 8-bit levels added before the logarithm
# RMS differences of log colour. Two people before one backdrop differ by 0.33 in both.
_SAME_FRAME, _SAME_HEAD = 0.18, 0.25
_VERY_SAME = 0.5  # of those two, when any expression will do
_ALIKE, _POSSIBLE = 0.55, 0.3  # cosines between features
_MOVED, _GROWN = 0.6, 1.4  # windows, and times


class SetUp(NamedTuple):
    """One sighting, with all that is around it."""

    frame: np.ndarray  # uint8 RGB
    head: np.ndarray  # uint8 RGB, with hair and collar
    look: np.ndarray  # uint8 RGB, as from `look_of`
    window: Window

    @classmethod
    def of(cls, frame: Frame, sighting: Sighting) -> "SetUp":
        head = cv2.resize(sighting.picture, _HEAD, interpolation=cv2.INTER_AREA)
        return cls(frame.view(frame.box, _FRAME), head, look_of(sighting).astype(np.uint8), sighting.window)


def likeness(these: list[SetUp], those: list[SetUp]) -> float:
    """Above 0 if they are surely of one person, and the higher the surer."""
    pairs = [(one, other) for one in these for other in those if _in_one_place(one.window, other.window)]
    if not pairs or (frame := min(_apart(one.frame, other.frame) for one, other in pairs) / _SAME_FRAME) > 1:
        return 0.0
    apart = max(frame, min(_apart(one.head, other.head) for one, other in pairs) / _SAME_HEAD)
    ours, theirs = (np.stack([features_of(one.look.astype(np.float32)) for one in side]) for side in (these, those))
    return 1 - apart if (ours @ theirs.T).max() > (_POSSIBLE if apart < _VERY_SAME else _ALIKE) else 0.0


def _in_one_place(one: Window, other: Window) -> bool:
    smaller, larger = sorted((one.side, other.side))
    return abs(complex(one.x - other.x, one.y - other.y)) < _MOVED * larger and larger < _GROWN * smaller


def _apart(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.sqrt(np.square(np.log((one + np.float32(_FLOOR)) / (other + np.float32(_FLOOR)))).mean()))
