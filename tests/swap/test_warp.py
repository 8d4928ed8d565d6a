"""The new shape, between any two faces: what is solid stays so, and nothing tears or folds."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from facedouble.box import Box
from facedouble.engines.mesh.shape import Reshaping
from facedouble.engines.mesh.warp import warp
from facedouble.identity.synthetic import synthetic_face
from facedouble.surface import atlas, landmarks
from facedouble.surface.expression import Expression
from facedouble.surface.pose import Pose
from facedouble.tracking.crop import Crop

UNIT, SIDE = 100, 440
SHAPES = [synthetic_face(seed, 160).shape for seed in range(8)]
pairs = st.permutations(SHAPES).map(lambda shapes: shapes[:2])
quick = settings(max_examples=12)


def gaping(shape):
    """With the jaw dropped by a third of an eye distance."""
    seam = shape[landmarks.MOUTH_CORNERS, 1].mean()
    dropped = np.clip((shape[:, 1] - seam) / 0.05, 0, 1)
    dropped[landmarks.LIP_RINGS[:, 1:10]], dropped[landmarks.LIP_RINGS[:, 11:]] = 1, 0
    dropped *= np.clip(1.4 - (shape[:, 0] / 0.45) ** 2, 0, 1)
    return shape + np.outer(dropped, [0, 0.33, 0]).astype("f4")


def warped(actor, face, shape=None, yaw=0):
    """The reshaped mesh, and each pixel's way to its source."""
    turned = Rotation.from_euler("y", yaw, degrees=True).apply(actor if shape is None else shape)
    mesh = (turned * UNIT + [SIDE / 2, 0.42 * SIDE, 0]).astype("f4")
    crop = Crop(0, Box(0, 0, SIDE, SIDE), np.zeros((SIDE, SIDE, 3), "f4"), mesh, 1.0, np.zeros((SIDE, SIDE), "f4"))
    reshaped = Reshaping.between(actor, face).apply(mesh, Pose.fit(mesh, atlas.atlas().shape))
    return reshaped, warp(crop, reshaped)[..., :2]


def bend(shifts, outline):
    """How far, in pixels, the warp inside an outline departs from one that keeps straight lines straight."""
    y, x = np.nonzero(cv2.fillPoly(np.zeros((SIDE, SIDE), "u1"), [outline[:, :2].round().astype("i4")], 1))
    places = np.column_stack([x, y, np.ones_like(x)])
    fitted = np.linalg.lstsq(places, shifts[y, x], rcond=None)[0]
    return np.percentile(np.abs(places @ fitted - shifts[y, x]), 95), np.linalg.svd(np.eye(2) + fitted[:2])[1]


@quick
@given(pairs)
def test_teeth_stay_straight_and_irises_round(pair):
    reshaped, shifts = warped(*pair, gaping(pair[0]))
    for outline in (landmarks.MOUTH, *landmarks.EYES):
        departure, (longest, shortest) = bend(shifts, reshaped[outline])
        assert departure < 0.6
        assert longest / shortest < 1.25


@quick
@given(pairs, st.floats(-55, 55))
def test_nothing_tears_or_folds_at_any_turn(pair, yaw):
    _, shifts = warped(*pair, yaw=yaw)
    (down_x, across_x), (down_y, across_y) = (np.gradient(shifts[..., axis]) for axis in range(2))
    area = (1 + across_x) * (1 + down_y) - down_x * across_y
    assert 0.3 < area.min() < 0.97 and 1.03 < area.max() < 3


@quick
@given(pairs)
def test_the_ears_stay_where_they_are_and_the_jaw_gets_no_lump(pair):
    reshaped, shifts = warped(*pair)
    x, y = reshaped[landmarks.OUTLINE, :2].round().astype(int).T
    along = shifts[y, x]
    assert np.abs(along[np.isin(landmarks.OUTLINE, landmarks.EARS)]).max() < 0.01 * UNIT
    assert np.abs(np.diff(along[8:29], 2, axis=0)).max() < 0.012 * UNIT


@quick
@given(pairs)
def test_closed_lids_and_lips_stay_closed(pair):
    shut = pair[0].copy()
    shut[landmarks.UPPER_LIDS] = shut[landmarks.LOWER_LIDS]
    shut[landmarks.INNER_LOWER_LIP] = shut[landmarks.INNER_UPPER_LIP]
    reshaped = Reshaping.between(*pair).apply(shut, Pose.fit(shut, pair[0]))
    assert Expression.of(reshaped).lids == pytest.approx([0, 0], abs=4e-3)
    assert Expression.of(reshaped).gape == pytest.approx(0, abs=4e-3)
    assert np.abs(reshaped - shut).max() > 0.02
