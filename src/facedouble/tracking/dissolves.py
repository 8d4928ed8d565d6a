"""Finds a dissolve from one face to another in the same place, through which a follower would go on unawares.

Its two ends are unlike, each frame between is a mixture of them, and the middle is fainter than either. A turn or a
grimace keeps its detail, and a change of light leaves the ends alike.
"""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from facedouble.tracking.mesh_network import Sighting

_LENGTHS = (8, 12, 18, 26, 36, 50, 72)  # frames
_SIDE = 48  # pixels
_UNLIKE = 0.5  # between patterns
_UNEXPLAINED = 0.07  # of the energy of the difference between the ends
_LEAST_STEP = 0.08  # of the way from one end to the other, in each middle quarter of the time
_FAINTER = 0.91  # of the ends' detail; a moving face keeps 0.96 or more


class _Seen(NamedTuple):
    head: np.ndarray  # uint8
    pattern: np.ndarray
    detail: float


class DissolveWatch:
    """For one face, frame after frame."""

    def __init__(self) -> None:
        self._seen: deque[_Seen] = deque(maxlen=max(_LENGTHS) + 1)  # the latest first

    def frames_past_middle(self, sighting: Sighting, pattern: np.ndarray) -> int | None:
        """How many of the latest frames, this one among them, are mostly another face. None if there is no dissolve."""
        small, seen = cv2.resize(sighting.picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), self._seen
        green = small[..., 1].astype(np.float32)
        head = cv2.resize(small, None, None, 0.5, 0.5, cv2.INTER_AREA)[:, 3:-3].ravel()
        seen.appendleft(_Seen(head, pattern.astype(np.float16), cv2.norm(green, cv2.GaussianBlur(green, (0, 0), 2))))
        for length in (length for length in _LENGTHS if length < len(seen)):
            faint = seen[length // 2].detail ** 2 < _FAINTER**2 * seen[0].detail * seen[length].detail
            if faint and pattern @ seen[length].pattern < _UNLIKE:
                heads = np.array([seen[back].head for back in range(length + 1)], np.float32)
                heads -= heads[-1]
                energy = heads[0] @ heads[0] + 1
                shares, quarters = heads @ heads[0] / energy, length * np.arange(5) // 4
                left = np.square(heads[quarters] - np.outer(shares[quarters], heads[0])).sum(axis=1)
                if left.max() < _UNEXPLAINED * energy and (-np.diff(shares[quarters[1:4]]) > _LEAST_STEP).all():
                    return int(np.argmax(shares < 0.5))
        return None
