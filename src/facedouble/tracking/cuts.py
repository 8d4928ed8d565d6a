"""Finds the cuts in a plate.

A cut is a change of the picture's pattern that motion does not explain and that stands out from its neighbours.
Colour is compared only as pattern, so a flash, a dimmed light or a pull of focus is no cut. Nor is a shadow that falls
all at once.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from facedouble.media import Frame

_WIDTH, _HEIGHT = 96, 64
_LEAST_CHANGE = 0.1  # of the pattern's energy; a new head before the same backdrop changes 0.15 or more
_TOTAL_CHANGE = 0.45  # unrelated pictures differ by 0.6 or more
_LEAST_ENERGY = 450  # a fifteenth of a busy picture's, lest a sliver leaving an empty frame count as all of it
_STANDS_OUT = 2.5  # times the second greatest change among the neighbours
_NEIGHBOURS = 3  # each way
_TRANSIENT = 8  # frames; a picture that is blurred, dark or blinding for no longer, and then is back, was not cut
_SPOILT = 0.75  # such a picture has less than this share of its detail
_SHADE = 0.3  # in log brightness
_SHADED, _AGAINST = 0.15, 0.03  # shares of the picture that a change of light moves one way, and the other way
_SAME_HUES = 0.3  # of their pattern's energy; unrelated pictures differ by 0.75 or more
_LEAST_HUE_ENERGY = 2  # so that two pictures in black and white never pass for the same


@dataclass(frozen=True)
class _Seen:
    picture: np.ndarray  # uint8 RGB
    pattern: np.ndarray  # the picture's middling detail, with its contrast evened out from place to place
    strength: float  # of that detail before evening
    plain: float = 0.0  # the change from the frame before
    unexplained: float = 0.0  # what is left of it when motion is taken out


def mark_cuts(frames: Iterable[Frame]) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether it starts a shot."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(1)
    past: deque[_Seen] = deque(maxlen=_TRANSIENT + 1)  # the latest first
    coming: deque[tuple[Frame, _Seen]] = deque()

    def decide() -> tuple[Frame, bool]:
        starts = not past or _is_cut(list(past), [seen for _, seen in coming], flow)
        frame, seen = coming.popleft()
        past.appendleft(seen)
        return frame, starts

    for frame in frames:
        seen = _see(frame)
        if coming:
            seen = _Seen(seen.picture, seen.pattern, seen.strength, *_change(coming[-1][1].pattern, seen.pattern, flow))
        coming.append((frame, seen))
        if len(coming) > _TRANSIENT:
            yield decide()
    while coming:
        yield decide()


def _is_cut(before: list[_Seen], after: list[_Seen], flow: cv2.DISOpticalFlow) -> bool:
    """Both lists lead away from the moment in question."""
    now, around = after[0], before[:_NEIGHBOURS] + after[1 : _NEIGHBOURS + 1]
    if now.unexplained < _LEAST_CHANGE:
        return False
    usual_plain, usual_unexplained = np.sort([(0, 0)] + [(seen.plain, seen.unexplained) for seen in around], axis=0)[-2]
    # Flow may lose a fast object for one frame, so a small change must stand out without its help too.
    sudden = now.unexplained > _TOTAL_CHANGE or now.plain > _STANDS_OUT * usual_plain
    if not sudden or now.unexplained < _STANDS_OUT * usual_unexplained:
        return False
    if _is_relit(before[0].picture, now.picture):
        return False
    clear, spoilt = sorted((before, after), key=lambda side: -side[0].strength)
    if spoilt[0].strength > _SPOILT * clear[0].strength:
        return True
    return all(_change(clear[0].pattern, seen.pattern, flow)[1] > min(0.5 * now.unexplained, 0.25) for seen in spoilt)


def _is_relit(before: np.ndarray, after: np.ndarray) -> bool:
    """Much of the picture has only darkened, or only brightened, and its hues lie where they did."""
    levels = [picture.mean(axis=2, keepdims=True) + 2 for picture in (before, after)]
    change = np.log(levels[1] / levels[0])
    against, shaded = sorted(float(np.mean(sign * change > _SHADE)) for sign in (-1, 1))
    hues = before / levels[0], after / levels[1]
    one, other = (cv2.GaussianBlur(hue, (0, 0), 0.8) - cv2.GaussianBlur(hue, (0, 0), 5) for hue in hues)
    moved, energy = (np.square(part).sum() + _LEAST_HUE_ENERGY for part in (one - other, [one, other]))
    return shaded > _SHADED and against < _AGAINST and moved < _SAME_HUES * energy


def _see(frame: Frame) -> _Seen:
    picture = frame.view(frame.box, (_WIDTH, _HEIGHT))
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = cv2.GaussianBlur(grey, (0, 0), 1.2) - cv2.GaussianBlur(grey, (0, 0), 3.0)
    energy = cv2.blur(detail * detail, (13, 13))
    strength = float(energy.mean())
    pattern = detail / np.sqrt(energy + 0.25 * strength + (0.02 * float(grey.mean()) + 0.2) ** 2)
    return _Seen(picture, pattern, strength)


def _change(before: np.ndarray, after: np.ndarray, flow: cv2.DISOpticalFlow) -> tuple[float, float]:
    def departure(guess: np.ndarray) -> float:
        return float(np.square(guess - after).sum() / (np.square(guess).sum() + np.square(after).sum() + _LEAST_ENERGY))

    if (plain := departure(before)) < _LEAST_CHANGE / _STANDS_OUT:
        return plain, plain
    one, other = (np.clip(pattern * 50 + 128, 0, 255).astype(np.uint8) for pattern in (after, before))
    # Only smooth motion counts as an explanation: free flow can bend one face into another.
    motion = cv2.GaussianBlur(flow.calc(one, other, None), (0, 0), 5)
    motion += np.dstack(np.meshgrid(np.arange(_WIDTH), np.arange(_HEIGHT)))
    return plain, min(plain, departure(cv2.remap(before, motion[..., 0], motion[..., 1], cv2.INTER_LINEAR, None, 1)))
