"""Gives the actor's moving mesh the new face's proportions, and leaves its movement alone."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from facedouble.surface import landmarks, maps
from facedouble.surface.atlas import atlas
from facedouble.surface.expression import Expression
from facedouble.surface.pose import Pose

# Lengths are in eye distances.
_DEPTH = 0.4  # the mesh's depth is mostly a guess, so only this share of a difference in it is believed
_MOST_OFFSET = 0.25
_JAW = (0.25, 1.35)  # below the eyes: where the outline begins to move, and where it does so fully
_JAW_REACH = 0.055  # a jaw that moved further would drag the neck and the background visibly
_JAW_SMOOTHING = 0.45  # any finer change of the outline reads as a lump
_RIM = (0.32, 0.03)  # the distances from the outline over which the features' offsets give way to its own
_MOST_STRETCH = 0.1  # of an eye or the teeth; beyond it an iris looks oval
_MOST_TILT = 0.1  # radians, of an eye
_MOST_SWELL = 0.09  # of a lip or a lid, against its opening
_EYE_REACH, _MOUTH_REACH = (0.0, 0.12), (0.0, 0.11)  # skin this near an opening moves wholly, and partly, with it


@dataclass(frozen=True)
class _Opening:
    """An eye or the mouth. What shows through it is solid, so it may only shift, stretch and tilt."""

    edge: np.ndarray  # landmarks
    hold: np.ndarray  # 478 × 1: how far each landmark moves with it
    near: np.ndarray  # 478 × 1: its lids or lips, and the skin just beyond
    most_tilt: float


@functools.cache
def _openings() -> tuple[_Opening, ...]:
    """The eyes, then the mouth."""

    def opening(edge: np.ndarray, inside: np.ndarray, reach: tuple[float, float], most_tilt: float) -> _Opening:
        apart = _distances(np.concatenate([edge, inside])).min(axis=1, keepdims=True)
        return _Opening(
            edge, maps.ramp(apart, reach[1], reach[0]), maps.ramp(apart, 2.5 * reach[1], reach[1]), most_tilt
        )

    eyes = zip(landmarks.EYES, landmarks.IRISES, strict=True)
    mouth = opening(landmarks.MOUTH, landmarks.MOUTH_CORNERS, _MOUTH_REACH, 0.0)
    return *(opening(edge, iris, _EYE_REACH, _MOST_TILT) for edge, iris in eyes), mouth


def _distances(to: np.ndarray) -> np.ndarray:
    """On the mean face, seen from the front: 478 × len(to)."""
    mean = atlas().shape[:, :2]
    return np.linalg.norm(mean[:, None] - mean[to], axis=2)


@functools.cache
def _outline_weights() -> tuple[np.ndarray, np.ndarray]:
    """How each landmark follows the outline's points (478 × 36), and how far it does so at all (478 × 1)."""
    weights = np.exp(-np.square(_distances(landmarks.OUTLINE) / _JAW_SMOOTHING) / 2)
    weights /= weights.sum(axis=1, keepdims=True)
    # Measured to the line between the points, or the jaw would ripple from each to the next.
    mean = atlas().shape[:, :2].astype(float)
    inside = [cv2.pointPolygonTest(atlas().shape[landmarks.OUTLINE, :2], tuple(point), True) for point in mean]
    return weights, maps.ramp(np.array(inside)[:, None], *_RIM)


def _limited(offsets: np.ndarray, most: float) -> np.ndarray:
    length = np.linalg.norm(offsets, axis=1, keepdims=True) + 1e-6
    return offsets * (most * np.tanh(length / most) / length)


def _solid(offsets: np.ndarray, opening: _Opening) -> np.ndarray:
    """For every landmark, the shift, sideways stretch and tilt that are nearest the offsets of this opening."""
    across = atlas().shape[:, :1] - atlas().shape[opening.edge, 0].mean()
    slope = across[opening.edge, 0] @ offsets[opening.edge] / np.square(across[opening.edge]).sum()
    most = np.array([_MOST_STRETCH, opening.most_tilt, 0])
    return offsets[opening.edge].mean(axis=0) + across * slope.clip(-most, most)


@dataclass(frozen=True)
class Reshaping:
    offsets: np.ndarray  # 478 × 3, head space
    opening: float  # the new eyes open so many times as far as the actor's

    @classmethod
    def between(cls, actor: np.ndarray, face: np.ndarray) -> "Reshaping":
        """From two shapes at rest."""
        ratio = Expression.of(face).lids.mean() / max(Expression.of(actor).lids.mean(), 0.02)
        offsets = Pose.fit(face, actor).to_head(face) - actor
        return cls.by(offsets, float(np.clip(ratio, 1 - _MOST_STRETCH, 1 + _MOST_STRETCH)))

    @classmethod
    def by(cls, offsets: np.ndarray, opening: float) -> "Reshaping":
        """As near these offsets as the plate allows."""
        offsets = offsets * np.array([1, 1, _DEPTH])
        weights, rim = _outline_weights()
        # Hair and ears stay the actor's, so above the jaw the outline must meet them where it did.
        jaw = _limited(weights @ offsets[landmarks.OUTLINE], _JAW_REACH) * maps.ramp(atlas().shape[:, 1:2], *_JAW)
        offsets = maps.mix(_limited(offsets, _MOST_OFFSET), jaw, rim)
        for part in _openings():
            solid = _solid(offsets, part)
            offsets = maps.mix(offsets, solid + _limited(offsets - solid, _MOST_SWELL), part.near)
            offsets = maps.mix(offsets, solid, part.hold)
        return cls(offsets.astype(np.float32), opening)

    @property
    def _growth(self) -> float:
        left, right = landmarks.EYE_CORNERS[:, 0]
        return 1 + float((self.offsets[right, 0] - self.offsets[left, 0]) / (2 * atlas().shape[right, 0]))

    def apply(self, mesh: np.ndarray, pose: Pose) -> np.ndarray:
        offsets, heights = self.offsets.copy(), pose.to_head(mesh)[:, 1]
        # Lids and lips part in proportion to the new face's size, so those that meet on the actor still meet.
        scales = self.opening * self._growth, self.opening * self._growth, self._growth
        for part, scale in zip(_openings(), scales, strict=True):
            offsets[:, 1] += part.hold[:, 0] * (heights - heights[part.edge].mean()) * (scale - 1)
        # In profile the mesh misses the silhouette by about as much as the two faces differ.
        sure = 0.25 + 0.75 * maps.ramp(abs(float(pose.angles[0])), 60, 20)
        return (mesh + pose.turn(offsets) * sure).astype(np.float32)
