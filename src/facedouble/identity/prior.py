"""What faces usually look like, and how a smile changes them. `training/prior` fits it on synthetic portraits."""

import functools
from dataclasses import dataclass
from importlib import resources

import numpy as np

from facedouble.surface import landmarks
from facedouble.surface.expression import Expression
from facedouble.surface.maps import ramp

_RESTING_SMILE = 0.012  # mouths at rest have their corners at most this high
_WIDE_MOUTH = (0.82, 0.94)  # eye distances
_TEETH = 0.4


@dataclass(frozen=True)
class Prior:
    texture: np.ndarray  # size × size × 3: the mean face at rest, in log colour
    smile_texture: np.ndarray  # size × size: the change of log brightness for a unit of `grin`
    moves: np.ndarray  # 2 × 478 × 3: the change of shape for a unit of `grin` and of gape


@functools.cache
def prior() -> Prior:
    with resources.files(__package__).joinpath("prior.npz").open("rb") as file:
        return Prior(**{name: array.astype(np.float32) for name, array in np.load(file).items()})


def grin(shape: np.ndarray) -> np.ndarray:
    """How far a shape smiles beyond any face at rest."""
    expression = Expression.of(shape)
    # Showing the teeth raises the upper lip along with the corners, but so widens the mouth as no talking does.
    wide = ramp(np.ptp(shape[..., landmarks.MOUTH_CORNERS, 0], axis=-1), *_WIDE_MOUTH)
    return np.maximum(expression.smile - _RESTING_SMILE, 0) + _TEETH * np.clip(expression.gape, 0, 0.2) * wide


def at_rest(shape: np.ndarray) -> np.ndarray:
    """The shape (... × 478 × 3, head space) with its smile relaxed and its lips together."""
    amounts = np.stack([grin(shape), np.maximum(Expression.of(shape).gape, 0)], axis=-1)
    return shape - np.tensordot(amounts, prior().moves, axes=1)
