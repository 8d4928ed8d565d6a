"""Finds the cuts in a plate.

A cut is a change of the picture's pattern that motion does not explain and that stands out from its neighbours.
Colour is compared only as pattern, so a flash, a dimmed light or a pull of focus is no cut.
"""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from facedouble.media import Frame

_WIDTH, _HEIGHT = 96, 64
_LEAST_CHANGE = 0.1  # of the pattern's energy; a new head before the same backdrop changes 0.15 or more
_TOTAL_CHANGE = 0.45  # unrelated pictures differ by 0.6 or more
_STANDS_OUT = 2.5  # times the second greatest change among the neighbours
_NEIGHBOURS = 3  # each way


def mark_cuts(frames: Iterable[Frame]) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether it starts a shot."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(1)
    waiting: deque[Frame | None] = deque([None] * _NEIGHBOURS, maxlen=_NEIGHBOURS + 1)
    changes = deque([(0.0, 0.0)] * (2 * _NEIGHBOURS), maxlen=2 * _NEIGHBOURS + 1)
    last, first = None, True
    for frame in itertools.chain(frames, [None] * _NEIGHBOURS):
        pattern = frame and _pattern(frame)
        changes.append((0.0, 0.0) if last is None or pattern is None else _change(last, pattern, flow))
        waiting.append(frame)
        last = pattern
        if middle := waiting[0]:
            yield middle, first or _is_cut(np.array(changes))
            first = False


def _is_cut(changes: np.ndarray) -> bool:
    """`changes` has a row for each frame around this one: its change as it is, and after motion is taken out."""
    plain, unexplained = changes[_NEIGHBOURS]
    usual_plain, usual_unexplained = np.sort(np.delete(changes, _NEIGHBOURS, axis=0), axis=0)[-2]
    # Flow may lose a fast object for one frame, so a small change must stand out without its help too.
    sudden = unexplained > _TOTAL_CHANGE or plain > _STANDS_OUT * usual_plain
    return bool(sudden and unexplained > max(_LEAST_CHANGE, _STANDS_OUT * usual_unexplained))


def _pattern(frame: Frame) -> np.ndarray:
    """The picture's middling detail, with its contrast evened out from place to place."""
    grey = cv2.cvtColor(frame.view(frame.box, (_WIDTH, _HEIGHT)), cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = cv2.GaussianBlur(grey, (0, 0), 1.2) - cv2.GaussianBlur(grey, (0, 0), 3.0)
    energy = cv2.blur(detail * detail, (13, 13))
    return detail / np.sqrt(energy + 0.25 * energy.mean() + 0.05)


def _change(before: np.ndarray, after: np.ndarray, flow: cv2.DISOpticalFlow) -> tuple[float, float]:
    def departure(guess: np.ndarray) -> float:
        return float(np.square(guess - after).sum() / (np.square(guess).sum() + np.square(after).sum() + 100))

    if (plain := departure(before)) < _LEAST_CHANGE / _STANDS_OUT:
        return plain, plain
    one, other = (np.clip(pattern * 50 + 128, 0, 255).astype(np.uint8) for pattern in (after, before))
    # Only smooth motion counts as an explanation: free flow can bend one face into another.
    motion = cv2.GaussianBlur(flow.calc(one, other, None), (0, 0), 5)  # type: ignore[call-overload]
    motion += np.dstack(np.meshgrid(np.arange(_WIDTH), np.arange(_HEIGHT)))
    return plain, min(plain, departure(cv2.remap(before, motion[..., 0], motion[..., 1], cv2.INTER_LINEAR, None, 1)))
