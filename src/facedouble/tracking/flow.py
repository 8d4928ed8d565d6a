"""How the skin moved between two sightings. Optical flow is far steadier than the mesh, but it drifts."""

import functools
from typing import NamedTuple

import cv2
import numpy as np

from facedouble.surface import landmarks
from facedouble.surface.atlas import atlas
from facedouble.tracking.mesh_network import SIZE, Sighting
from facedouble.tracking.window import transform

_POINTS = 72
_SPREAD = 0.2  # eye distances over which one point's flow speaks for its neighbours
_WRONG = 2.0  # network pixels; flow that disagrees with the mesh by more is following something else
_FLAT = 2e-3  # of Lucas and Kanade's least eigenvalue, under which skin is too plain to follow well


class Step(NamedTuple):
    motion: np.ndarray  # 2 × 3 similarity in shown pixels, or NaN if the face was too covered to tell
    slip: np.ndarray  # _POINTS × 2: how far the mesh slid over the skin, in shown pixels

    @classmethod
    def unknown(cls) -> "Step":
        return cls(np.full((2, 3), np.nan), np.zeros((_POINTS, 2), np.float32))

    def reversed(self) -> "Step":
        return Step(inverse(self.motion), -self.slip)


STEP = np.dtype([("motion", "f4", (2, 3)), ("slip", "f4", (_POINTS, 2))])


@functools.cache
def _layout() -> tuple[np.ndarray, np.ndarray]:
    """Landmarks spread evenly over the skin, and each one's weight on every landmark."""
    flat = atlas().shape[:, :2]

    def apart(these: np.ndarray) -> np.ndarray:
        return np.linalg.norm(flat[:, None] - flat[these], axis=2)

    # Flow at an edge follows the backdrop, the teeth or the iris as much as the skin.
    usable = (apart(landmarks.OUTLINE).min(axis=1) > 0.22) & (apart(landmarks.MOUTH).min(axis=1) > 0.13)
    usable &= apart(np.concatenate([landmarks.EYES.ravel(), landmarks.IRISES.ravel()])).min(axis=1) > 0.15
    chosen = [landmarks.NOSE_TIP]
    while len(chosen) < _POINTS:
        chosen.append(int((apart(np.array(chosen)).min(axis=1) * usable).argmax()))
    return np.array(chosen), np.exp(-0.5 * np.square(apart(np.array(chosen)) / _SPREAD)).astype(np.float32) + 1e-9


def spread_slip(slip: np.ndarray) -> np.ndarray:
    """From the flow's points (... × points × 2) to all landmarks."""
    weights = _layout()[1]
    return weights / weights.sum(axis=1, keepdims=True) @ slip


def covered_share(covered: np.ndarray) -> float:
    """Of the middle of the face, given a flag for each landmark."""
    return float(covered[_layout()[0]].mean())


def step_between(before: Sighting, after: Sighting, size: tuple[float, float], covered: np.ndarray) -> Step:
    """`size` is the frame's, in shown pixels, and `covered` marks the landmarks that flow must not follow."""
    points, weights = _layout()
    start, guess = (transform(s.window.to_cut_out(SIZE), s.mesh[points]).astype(np.float32) for s in (before, after))
    one, other = (cv2.cvtColor(sighting.picture, cv2.COLOR_RGB2GRAY) for sighting in (before, after))
    flags = cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_LK_GET_MIN_EIGENVALS
    end, found, texture = cv2.calcOpticalFlowPyrLK(
        one, other, start, guess.copy(), winSize=(16, 16), maxLevel=1, flags=flags, minEigThreshold=1e-5
    )
    found, pixel = found.ravel() > 0, after.window.side / SIZE
    start, end = transform(before.window.to_frame(SIZE), start), transform(after.window.to_frame(SIZE), end)

    margin = 6 * pixel  # beyond the frame, the network's picture is only streaks
    shown = np.all([(at > margin) & (at < np.array(size) - margin) for at in (start, end)], axis=(0, 2))
    shown &= ~covered[points]
    found &= shown

    slip = after.mesh[points, :2] - end
    belief = found * np.exp(-np.square(slip / (_WRONG * pixel)).sum(axis=1)) * np.minimum(texture.ravel() / _FLAT, 1)
    shares = weights[points] * belief
    slip = (shares @ np.where(found[:, None], slip, 0) / (shares.sum(axis=1, keepdims=True) + 0.02)).astype(np.float32)

    if found.sum() >= 6:
        motion, agree = cv2.estimateAffinePartial2D(start[found], end[found], ransacReprojThreshold=pixel, maxIters=60)
        if motion is not None and agree.sum() > 0.4 * shown.sum():
            return Step(motion, slip)
    if covered_share(covered) > 0.1:
        return Step.unknown()
    return Step(np.column_stack([np.eye(2), (after.mesh - before.mesh)[points, :2].mean(axis=0)]), slip)


def inverse(motion: np.ndarray) -> np.ndarray:
    """Of similarities, ... × 2 × 3; NaN stays NaN."""
    linear = np.swapaxes(motion[..., :2], -1, -2) / np.square(motion[..., :1, :2]).sum(axis=-1, keepdims=True)
    return np.concatenate([linear, -linear @ motion[..., 2:]], axis=-1)
