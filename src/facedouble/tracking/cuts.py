"""Finds the cuts in a plate.

A cut is a change of the picture's pattern that motion does not explain and that stands out from its neighbours.
Colour is compared only as pattern, so a flash, a dimmed light or a pull of focus is no cut.
"""

from collections import deque
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from facedouble.media import Frame

_WIDTH, _HEIGHT = 96, 64
_LEAST_CHANGE = 0.1  # of the pattern's energy; a new head before the same backdrop changes 0.15 or more
_STANDS_OUT = 2.5  # times the second greatest change among the neighbours
_NEIGHBOURS = 3  # each way


def mark_cuts(frames: Iterable[Frame]) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether it starts a shot."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(1)
    waiting: deque[Frame] = deque()
    changes = deque([0.0] * (2 * _NEIGHBOURS + 1), maxlen=2 * _NEIGHBOURS + 1)
    last = None
    for frame in frames:
        pattern = _pattern(frame)
        changes.append(np.inf if last is None else _change(last, pattern, flow))
        last = pattern
        waiting.append(frame)
        if len(waiting) > _NEIGHBOURS:
            yield waiting.popleft(), _is_cut(changes)
    for remaining in range(_NEIGHBOURS, 0, -1):
        changes.append(0.0)
        if len(waiting) == remaining:
            yield waiting.popleft(), _is_cut(changes)


def _is_cut(changes: deque[float]) -> bool:
    around = list(changes)
    change = around.pop(_NEIGHBOURS)
    return change > max(_LEAST_CHANGE, _STANDS_OUT * sorted(around)[-2]) or change == np.inf


def _pattern(frame: Frame) -> np.ndarray:
    """The picture's middling detail, with its contrast evened out from place to place."""
    grey = cv2.cvtColor(frame.view(frame.box, (_WIDTH, _HEIGHT)), cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = cv2.GaussianBlur(grey, (0, 0), 1.2) - cv2.GaussianBlur(grey, (0, 0), 3.0)
    energy = cv2.blur(detail * detail, (13, 13))
    return detail / np.sqrt(energy + 0.25 * energy.mean() + 0.05)


def _change(before: np.ndarray, after: np.ndarray, flow: cv2.DISOpticalFlow) -> float:
    def departure(guess: np.ndarray) -> float:
        return float(np.square(guess - after).sum() / (np.square(guess).sum() + np.square(after).sum() + 100))

    if (plain := departure(before)) < _LEAST_CHANGE / _STANDS_OUT:
        return plain
    one, other = (np.clip(pattern * 50 + 128, 0, 255).astype(np.uint8) for pattern in (after, before))
    # Only smooth motion counts as an explanation: free flow can bend one face into another.
    motion = cv2.GaussianBlur(flow.calc(one, other, None), (0, 0), 5)  # type: ignore[call-overload]
    motion += np.dstack(np.meshgrid(np.arange(_WIDTH), np.arange(_HEIGHT)))
    return min(plain, departure(cv2.remap(before, motion[..., 0], motion[..., 1], cv2.INTER_LINEAR, None, 1)))
