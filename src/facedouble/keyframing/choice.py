"""Chooses a track's keyframes (LivingSwap's supplement, section D)."""

import numpy as np

from facedouble.identity.prior import grin
from facedouble.surface import landmarks
from facedouble.tracking.track import Track

MOST_YAW, MOST_PITCH = 30.0, 20.0  # degrees: LivingSwap's rule for a frame that an editor swaps well
LONGEST_GAP = 80  # frames: LivingSwap's interval
_UNPURSED = 0.76  # eye distances across a mouth at rest
_SHORTEST_GAP = 10
# The change that calls for a new keyframe: of yaw and pitch; of smile, gape and brows; of log light.
_STEPS = np.array([15, 12, 0.06, 0.2, 0.07, *[0.3] * 12], np.float32)


def unrest(track: Track) -> np.ndarray:
    """Per frame, how far the face is from being clear, frontal and at rest; about 1 for each plain departure."""
    expression, angles = track.expression, track.pose.angles
    lids = expression.lids.min(axis=1)
    mouth_width = track.measure(lambda shapes: np.ptp(shapes[:, landmarks.MOUTH_CORNERS, 0], axis=1))
    departures = (
        angles[:, 0] / 15,
        angles[:, 1] / 15,
        track.measure(grin) / 0.02,
        np.minimum(expression.smile + 0.01, 0) / 0.025,
        np.minimum(mouth_width - _UNPURSED, 0) / 0.035,
        expression.gape / 0.05,
        (lids / max(np.percentile(lids, 70), 0.02) - 1) / 0.15,
        (expression.brows - np.median(expression.brows)) / 0.025,
        (1 - track.trust) * 5,
        np.minimum(track.pose.scale / np.percentile(track.pose.scale, 90) - 1, 0) / 0.2,
    )
    return np.square(departures).sum(axis=0)


def choose(track: Track, interval: int | None = None) -> list[int]:
    """Frame numbers: every `interval` frames, or else wherever pose, expression or light has changed."""
    if interval:
        return list(range(track.first, track.last + 1, interval))
    restless, expression = unrest(track), track.expression
    yaw, pitch = np.abs(track.pose.angles[:, :2]).T
    eyes_open = expression.lids.min(axis=1) >= 0.6 * np.median(expression.lids)
    fit = np.flatnonzero((yaw <= MOST_YAW) & (pitch <= MOST_PITCH) & (track.trust > 0.9) & eyes_open)
    if not len(fit):  # a shot wholly in profile: its best frames will have to do
        fit = np.flatnonzero(restless <= np.percentile(restless, 25))
    state = np.column_stack([track.pose.angles[:, :2], expression.stacked()[:, [0, 1, 4]], track.light]) / _STEPS

    chosen = [fit[0]]
    for index in fit[1:]:
        gap = index - chosen[-1]
        if gap >= LONGEST_GAP or (gap >= _SHORTEST_GAP and np.abs(state[index] - state[chosen[-1]]).max() > 1):
            chosen.append(index)
    return [track.first + int(index) for index in chosen]
