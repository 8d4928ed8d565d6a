"""Finds a dissolve from one face to another in the same place, through which a follower would go on unawares.

Its two ends are unlike, and each frame between is a mixture of them. A turn or a grimace is no such mixture, and a
change of light leaves the ends alike.
"""

from collections import deque

import cv2
import numpy as np

from facedouble.tracking.mesh_network import Sighting

_LENGTHS = (8, 12, 18, 26, 36, 50, 72)  # frames
_SIDE = 24  # pixels
_UNLIKE = 0.5  # between patterns
_UNEXPLAINED = 0.07  # of the energy of the difference between the ends
_LEAST_STEP = 0.08  # of the way from one end to the other, in each quarter of the time


class DissolveWatch:
    """For one face, frame after frame."""

    def __init__(self) -> None:
        self._seen: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=max(_LENGTHS) + 1)  # the latest first

    def frames_past_middle(self, sighting: Sighting, pattern: np.ndarray) -> int | None:
        """How many of the latest frames, this one among them, are mostly another face. None if there is no dissolve."""
        head = cv2.resize(sighting.picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)[:, 3:-3]
        self._seen.appendleft((head, pattern.astype(np.float16)))
        for length in _LENGTHS:
            if length < len(self._seen) and pattern @ self._seen[length][1] < _UNLIKE:
                heads = np.array([self._seen[back][0].ravel() for back in range(length + 1)], np.float32)
                heads -= heads[-1]
                energy = heads[0] @ heads[0] + 1
                shares, quarters = heads @ heads[0] / energy, length * np.arange(5) // 4
                left = np.square(heads[quarters] - np.outer(shares[quarters], heads[0])).sum(axis=1)
                if left.max() < _UNEXPLAINED * energy and (-np.diff(shares[quarters[1:4]]) > _LEAST_STEP).all():
                    return int(np.argmax(shares < 0.5))
        return None
