"""Gives the actor's moving mesh the new face's proportions, and leaves its movement alone."""

from dataclasses import dataclass

import numpy as np

from facedouble.surface import landmarks, maps
from facedouble.surface.atlas import atlas
from facedouble.surface.expression import Expression
from facedouble.surface.pose import Pose

_DEPTH = 0.4  # the mesh's depth is mostly a guess, so only this share of a difference in it is believed
_EYE_OPENING = (0.92, 1.12)  # limits on the ratio between the new eye's opening and the actor's
_OUTLINE_REACH = 0.12  # eye distances; a jaw that moved further would drag the background visibly


@dataclass(frozen=True)
class Reshaping:
    offsets: np.ndarray  # 478 × 3, head space
    opening: float  # the new eyes open so many times as far as the actor's

    @classmethod
    def between(cls, actor: np.ndarray, face: np.ndarray) -> "Reshaping":
        """From two shapes at rest."""
        ratio = Expression.of(face).lids.mean() / max(Expression.of(actor).lids.mean(), 0.02)
        return cls.by(Pose.fit(face, actor).to_head(face) - actor, float(np.clip(ratio, *_EYE_OPENING)))

    @classmethod
    def by(cls, offsets: np.ndarray, opening: float) -> "Reshaping":
        """As near these offsets as the plate allows."""
        offsets = offsets.copy()
        offsets[:, 2] *= _DEPTH
        # Hair and ears stay the actor's, so the forehead must meet them where it did.
        mean = atlas().shape
        rim = np.linalg.norm(mean[:, None, :2] - mean[landmarks.OUTLINE, :2], axis=2).min(axis=1)
        held = maps.ramp(rim, 0.35, 0.0) * maps.ramp(mean[:, 1], 0.3, -0.7)
        length = np.linalg.norm(offsets, axis=1) + 1e-6
        limited = _OUTLINE_REACH * np.tanh(length / _OUTLINE_REACH) / length
        offsets *= ((1 - held) * (1 + (limited - 1) * maps.ramp(rim, 0.35, 0.0)))[:, None]

        # Lips and lids that meet on the actor must meet on the new face.
        rings = landmarks.LIP_RINGS
        _join(offsets, rings[::-1, 1:10], rings[::-1, 11:], [1, 0.7, 0.35, 0])
        for eye in landmarks.EYE_RINGS:
            _join(offsets, eye[:, 1:8], eye[:, 9:], [1, 0.8, 0.4])
        for eye, iris in zip(landmarks.EYES, landmarks.IRISES, strict=True):
            offsets[iris] = offsets[eye].mean(axis=0)
        return cls(offsets.astype(np.float32), opening)

    @property
    def _growth(self) -> float:
        left, right = landmarks.EYE_CORNERS[:, 0]
        return 1 + float((self.offsets[right, 0] - self.offsets[left, 0]) / (2 * atlas().shape[right, 0]))

    def apply(self, mesh: np.ndarray, pose: Pose) -> np.ndarray:
        offsets = pose.turn(self.offsets)
        for eye in landmarks.EYE_RINGS:
            wider = (mesh[eye[0, 1:8]] - mesh[eye[0, 9:]]) * (self.opening * self._growth - 1)
            share = np.array([1, 0.8, 0.4])[:, None, None]
            offsets[eye[:, 1:8]] += 0.35 * share * wider
            offsets[eye[:, 9:]] -= 0.65 * share * wider
        # The lips part in proportion to the new face's size.
        rings = landmarks.LIP_RINGS
        wider = (mesh[rings[3, 1:10]] - mesh[rings[3, 11:]]) * (self._growth - 1) / 2
        offsets[rings[:, 1:10]] += wider
        offsets[rings[:, 11:]] -= wider
        # In profile the mesh misses the silhouette by about as much as the two faces differ.
        return (mesh + offsets * (0.25 + 0.75 * maps.ramp(abs(float(pose.angles[0])), 65, 25))).astype(np.float32)


def _join(offsets: np.ndarray, lower: np.ndarray, upper: np.ndarray, shares: list[float]) -> None:
    """Gives the two edges of an opening (row 0) the same offset, and lets the rings behind them follow."""
    half = (offsets[lower[0]] - offsets[upper[0]]) / 2 * np.array(shares)[:, None, None]
    offsets[lower] -= half
    offsets[upper] += half
