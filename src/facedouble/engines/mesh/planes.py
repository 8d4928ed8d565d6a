"""What the painter's two networks are shown. Training builds its examples with the same functions."""

import functools

import numpy as np

from facedouble.engines.mesh.shadows import hard_shadows
from facedouble.identity.face import Face
from facedouble.surface import atlas, maps
from facedouble.surface.expression import Expression
from facedouble.surface.pose import Pose
from facedouble.surface.regions import blob, regions
from facedouble.tracking.unwrap import Flat

SIZE = 128  # texels, 40 to an eye distance. Anything finer is detail, which the networks only turn up or down

_BESIDE_COVER = 0.14  # eye distances; so wide that a spectacle rim hardly counts
_TURN = 25  # degrees
_USUAL_EXPRESSION, _EXPRESSION_SPREAD = (0.02, 0.05, 0.12, 0.12, 0.3), (0.05, 0.1, 0.05, 0.05, 0.06)
# Openings in eye distances, over which the paint fades from the skin that they stretch.
_CLOSING_LIDS, _PARTING_LIPS = (0.065, 0.03), (0.08, 0.32)


def face_planes(face: Face) -> np.ndarray:
    """4 × SIZE × SIZE: log colour, and how squarely the portraits saw each spot."""
    return np.stack([*np.moveaxis(maps.resize(face.texture, SIZE), 2, 0), maps.resize(face.facing, SIZE)])


def frame_planes(flat: Flat, expression: Expression, hiding: bool) -> np.ndarray:
    """7 × SIZE × SIZE: log colour, where it is the skin's, how squarely it is seen, where paint may go, and shadows."""
    paintable = _paintable(flat, expression, hiding)
    return np.stack([*np.moveaxis(flat.log, 2, 0), flat.seen, flat.facing, paintable, hard_shadows(flat)])


def frame_state(pose: Pose, expression: Expression, hiding: bool) -> np.ndarray:
    """Yaw, pitch, the expression's five numbers and `hiding`, each of about unit size."""
    moving = (expression.stacked() - _USUAL_EXPRESSION) / _EXPRESSION_SPREAD
    return np.array([*pose.angles[:2] / _TURN, *moving, hiding], np.float32).clip(-2.5, 2.5)


def _paintable(flat: Flat, expression: Expression, hiding: bool) -> np.ndarray:
    matte, stretching = _mattes(hiding)
    matte = matte * maps.ramp(maps.blur(flat.facing, 0.03), 0.02, 0.3)
    if not hiding:  # the cover's edge is never exact, and paint that stopped short at it would cut into a finger
        matte *= maps.ramp(maps.blur((1 - flat.bare) * (flat.facing > 0), _BESIDE_COVER), 0.75, 0.3)
    # A portrait shows neither closed lids nor a wide open mouth: its dark lines would be smeared over them.
    amounts = *maps.ramp(expression.lids, *_CLOSING_LIDS), maps.ramp(expression.gape, *_PARTING_LIPS)
    for region, amount in zip(stretching, amounts, strict=True):
        if amount:
            matte *= 1 - region * amount
    return matte


@functools.cache
def _mattes(hiding: bool) -> tuple[np.ndarray, np.ndarray]:
    """All skin that may be painted; and each eye's lids, and the mouth's corners."""
    parts, (x, y) = regions(SIZE), atlas.coordinates(SIZE)
    lids = maps.ramp(parts.from_eyes, 0.2, 0.08) * maps.ramp(y, 0.08, 0.0) + maps.ramp(parts.from_eyes, 0.13, 0.05)
    stretching = np.stack([lids * (x < 0), lids * (x > 0), blob(SIZE, 0.47, 1.01, 0.15, 0.13)]).clip(0, 1)
    # The paint fades out quickly beside the brows, and slowly over the jaw and the forehead, where a seam would show.
    # In hiding it goes as far as it can, for a mole on the jaw is as telling as any.
    slowness = 0.8 if hiding else 1 + maps.ramp(y, 0.0, 0.9) + 2.5 * maps.ramp(y, -0.5, -0.9)
    edge = maps.ramp(parts.inward / slowness, 0.01, 0.12)
    return edge * maps.ramp(parts.from_mouth, 0.005, 0.05), stretching
