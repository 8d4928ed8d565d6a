"""Takes the jitter out of a track's meshes without making them lag.

Each frame is averaged with its neighbours on both sides, after optical flow has carried them onto it, so a fast head
is not smeared. A part of the face that really differs in a neighbour, such as a blinking eye, takes little from it.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from facedouble.surface import landmarks
from facedouble.surface.maps import ramp
from facedouble.tracking.flow import inverse, spread_slip
from facedouble.tracking.shelf import Rows, chunks

_REACH = 5  # frames each way
_SIGMA = 2.6  # frames
_TRUSTED = 0.95
_DOUBT = 1500.0  # a mesh trusted by half is as good as one that flow has carried for this many frames
_UNSEEN = 100.0  # a frame with no flow is as unsure as this many with it
_DRIFT = 8.0  # frames over which flow is a better guide than the mesh
_CONTEXT = 100  # frames on each side of a chunk; the longest filter reaches 32

_PARTS = np.zeros(landmarks.COUNT, int)  # 0 is the skin
_PARTS[landmarks.LIP_RINGS] = 1
_PARTS[landmarks.EYE_RINGS[0, :2]], _PARTS[landmarks.EYE_RINGS[1, :2]] = 2, 3
_PARTS[landmarks.IRISES] = 4
_ACTING = [landmarks.LIP_RINGS.ravel(), *map(np.append, landmarks.EYE_RINGS[:, :2], landmarks.IRISES)]
_MEMBERS = (np.arange(5) == _PARTS[:, None]) / np.bincount(_PARTS).astype(np.float32)
# Per part, the movement in eye distances that is taken for real rather than jitter.
_REAL_MOVEMENT = np.array([0.026, 0.012, 0.008, 0.008, 0.009], np.float32)


def steady(glimpses: Rows, steps: Rows, trust: np.ndarray) -> Iterator[np.ndarray]:
    """The meshes, a chunk at a time. `steps[i]` carries frame i onto frame i + 1."""
    overrun = np.empty((0, landmarks.COUNT, 3), np.float32)
    for chunk in chunks(len(glimpses)):
        low, high = max(chunk.start - _CONTEXT, 0), min(chunk.stop + _CONTEXT, len(glimpses))
        meshes = _steady(glimpses[low:high]["mesh"], steps[low : high - 1], trust[low:high])[chunk.start - low :]
        # A long stretch of doubt is mended a little differently from each side of the join.
        share = np.linspace(1, 0, len(overrun), dtype=np.float32)[:, None, None]
        meshes[: len(overrun)] += share * (overrun - meshes[: len(overrun)])
        yield meshes[: chunk.stop - chunk.start]
        overrun = meshes[chunk.stop - chunk.start :][: _CONTEXT // 2]


def _steady(meshes: np.ndarray, steps: np.ndarray, trust: np.ndarray) -> np.ndarray:
    if len(meshes) < 2:
        return meshes
    # Trouble begins a little before it is noticed.
    trust = np.minimum(trust, np.maximum(cv2.erode(trust, np.ones((5, 1))).ravel(), 0.4 * trust))
    meshes = _mend(meshes, steps["motion"], trust)
    sure = np.minimum(trust[:-1], trust[1:]) >= _TRUSTED
    meshes[..., :2] -= spread_slip(_wobble(steps["slip"] * sure[:, None, None]))
    return _average(meshes, steps["motion"])


def _wobble(slips: np.ndarray) -> np.ndarray:
    """The quick part of the mesh's sliding over the skin. The slow part is as likely the flow's own drift."""
    slid = np.cumsum(np.pad(slips, ((1, 0), (0, 0), (0, 0))), axis=0, dtype=np.float64).reshape(len(slips) + 1, -1)
    slow = cv2.GaussianBlur(slid, (1, 0), 1, sigmaY=_DRIFT, borderType=cv2.BORDER_REFLECT)
    return (slid - slow).reshape(len(slid), -1, 2).astype(np.float32)


def _carry(meshes: np.ndarray, motions: np.ndarray) -> np.ndarray:
    matrix = np.zeros((*motions.shape[:-2], 3, 3), np.float32)
    matrix[..., :2, :2] = np.swapaxes(motions[..., :2], -1, -2)
    matrix[..., 2, 2] = np.hypot(motions[..., 0, 0], motions[..., 1, 0])
    carried = meshes @ matrix
    carried[..., :2] += motions[..., None, :, 2]
    return carried


def _mend(meshes: np.ndarray, motions: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Leans each doubtful mesh on the trusted ones before and after it, carried along by flow."""
    doubtful = np.flatnonzero(trust < _TRUSTED)
    doubt = ((1 - trust) / np.maximum(trust, 1e-3)) ** 2 * _DOUBT + 1e-3  # as a variance, in frames' worth of drift
    total, weight = meshes[doubtful] / doubt[doubtful, None, None], 1 / doubt[doubtful]
    for step, moves in ((1, motions), (-1, inverse(motions))):
        guess, variance = meshes[0], np.inf
        for slot in range(len(doubtful))[::step]:
            index, before = doubtful[slot], doubtful[slot] - step
            if not 0 <= before < len(meshes):
                guess, variance = meshes[index], doubt[index]
                continue
            if trust[before] >= _TRUSTED:
                guess, variance = meshes[before], 0.0
            if np.isnan(move := moves[min(index, before)]).any():
                variance += _UNSEEN  # from both sides, this comes to a straight line across the gap
            else:
                guess, variance = _carry(guess, move), variance + 1
            total[slot] += guess / variance
            weight[slot] += 1 / variance
            gain = variance / (variance + doubt[index])
            guess, variance = guess + gain * (meshes[index] - guess), variance * (1 - gain)
    mended = meshes.copy()
    mended[doubtful] = total / weight[:, None, None]
    # Lips and eyes that show still act, wherever the rest of the mesh was pushed.
    believed = ramp(trust[doubtful], 0.05, 0.4)[:, None, None]
    for part in _ACTING:
        at = np.ix_(doubtful, part)
        acting = meshes[at] - mended[at]
        mended[at] += believed * (acting - acting.mean(axis=1, keepdims=True))
    return mended


def _average(meshes: np.ndarray, motions: np.ndarray) -> np.ndarray:
    unit = landmarks.eye_distance(meshes)[:, None]
    # A small face jitters more for its size, by about a third of a pixel.
    tolerance = np.hypot(_REAL_MOVEMENT * unit, 0.35) ** 2
    total, weight = meshes.copy(), np.ones((len(meshes), landmarks.COUNT, 1), np.float32)
    earlier, later, back = meshes, meshes, inverse(motions)
    for gap in range(1, min(_REACH, len(meshes) - 1) + 1):
        earlier, later = _carry(earlier[:-1], motions[gap - 1 :]), _carry(later[1:], back[: len(later) - 1])
        for neighbours, own in ((earlier, slice(gap, None)), (later, slice(None, -gap))):
            apart = np.square(neighbours[..., :2] - meshes[own, :, :2]).sum(axis=-1) @ _MEMBERS
            share = np.nan_to_num(np.exp(-0.5 * (gap / _SIGMA) ** 2 - apart / tolerance[own]))[:, _PARTS, None]
            total[own] += share * np.nan_to_num(neighbours)
            weight[own] += share
    return total / weight
