"""Pose, expression, gaze and shape, read from the mesh where the papers read them from a 3DMM."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from facedouble.identity.prior import at_rest
from facedouble.surface import landmarks
from facedouble.surface.atlas import atlas, mirrored
from facedouble.surface.expression import Expression
from facedouble.surface.pose import Pose

EYEBALL_RADIUS = 12 / 63  # eye distances; both in millimetres for an adult

_LIDS, _BROWS = slice(2, 4), 4  # in `Expression.stacked`
_SHUT = 0.04  # eye distances between the lids; eyes that are usually narrower say nothing of their size
# Lids and lips move in more ways than `at_rest` takes out.
_SHAPE_POINTS = np.setdiff1d(
    np.arange(landmarks.SKIN_COUNT), np.append(landmarks.EYE_RINGS[:, :2], landmarks.LIP_RINGS)
)


@dataclass(frozen=True)
class Head:
    rotation: np.ndarray  # 3 × 3
    points: np.ndarray  # 478 × 3, head space

    @classmethod
    def of(cls, mesh: np.ndarray) -> Self:
        mesh = mesh.astype(np.float64)
        pose = Pose.fit(mesh, atlas().shape)
        return cls(pose.rotation, pose.to_head(mesh))

    @property
    def gaze(self) -> np.ndarray:
        """The unit direction of the eyes within the head."""
        centres = self.points[landmarks.EYE_CORNERS].mean(axis=1)
        offset = (self.points[landmarks.IRISES].mean(axis=1) - centres).mean(axis=0)[:2] / EYEBALL_RADIUS
        direction = np.append(offset, -np.sqrt(max(1 - offset @ offset, 0)))
        return direction / np.linalg.norm(direction)

    @property
    def expression(self) -> np.ndarray:
        return Expression.of(self.points).stacked()

    @property
    def shape(self) -> np.ndarray:
        return at_rest(self.points)


def pose_error(one: Head, other: Head) -> float:
    """Degrees of the one rotation that turns one head into the other."""
    return _angle(np.linalg.norm(one.rotation - other.rotation) / np.sqrt(2))


def gaze_error(one: Head, other: Head) -> float:
    return _angle(np.linalg.norm(one.gaze - other.gaze))


def expression_errors(actor: np.ndarray, swapped: np.ndarray, portrait: np.ndarray) -> np.ndarray:
    """For each frame, from a clip's `Head.expression`s (frames × 5) and the portrait's.

    The size of the eyes and the height of the brows belong to the person, and a swap should change them. So the
    actor's are first moved to the swap's usual ones, as far as those lie on the way to the portrait's.
    """
    usual = np.median(actor, axis=0)
    own = np.clip(np.median(swapped, axis=0), np.minimum(usual, portrait), np.maximum(usual, portrait))
    expected = actor.copy()
    opened = np.maximum(usual[_LIDS], _SHUT)
    expected[:, _LIDS] *= np.where(usual[_LIDS] > _SHUT, own[_LIDS] / opened, 1)  # a blink shuts eyes of any size
    expected[:, _BROWS] += own[_BROWS] - usual[_BROWS]
    return np.linalg.norm(swapped - expected, axis=1)


def shape_error(one: np.ndarray, other: np.ndarray) -> float:
    """Between shapes at rest, as seen from the front. What is lopsided is mostly the mesh's error on a turned head."""
    apart = one - other
    even = (apart + mirrored(apart)) / 2
    return float(np.sqrt(np.square(even[_SHAPE_POINTS, :2]).sum(axis=1).mean()))


def _angle(chord: float | np.floating) -> float:
    """In degrees, from a chord of the unit circle, which unlike a cosine is exact for small angles."""
    return float(np.degrees(2 * np.arcsin(min(float(chord) / 2, 1.0))))
