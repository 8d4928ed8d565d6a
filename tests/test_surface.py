import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from facedouble.engines.mesh import kernels
from facedouble.engines.mesh.shape import Reshaping
from facedouble.identity.synthetic import synthetic_face
from facedouble.surface import atlas, landmarks, maps
from facedouble.surface.expression import Expression
from facedouble.surface.pose import Pose
from facedouble.surface.raster import rasterise
from facedouble.tracking.unwrap import BLACK

seeds = st.integers(0, 2**32 - 1)


@given(st.floats(-80, 80), st.floats(-170, 170), st.floats(5, 900))
def test_a_pose_is_recovered(yaw, roll, scale):
    shape = atlas.atlas().shape
    mesh = Rotation.from_euler("yz", [-yaw, roll], degrees=True).apply(shape) * scale + [300, 200, 0]
    pose = Pose.fit(mesh, shape)
    assert pose.angles == pytest.approx([yaw, 0, roll], abs=1e-2)
    assert pose.to_head(mesh) == pytest.approx(shape, abs=1e-4)


@given(seeds)
def test_rasterising_is_linear_interpolation(seed):
    random = np.random.default_rng(seed)
    points, values = random.uniform(-8, 40, (12, 3)).astype("f4"), random.random((12, 4), "f4")
    mesh, out = Delaunay(points[:, :2]), np.full((24, 32, 4), np.nan, "f4")
    rasterise(points, mesh.simplices, values, out)
    expected = LinearNDInterpolator(mesh, values)(*np.meshgrid(range(32), range(24)))
    inside = np.isfinite(expected)
    assert out[inside] == pytest.approx(expected[inside], abs=5e-3)
    assert np.isfinite(out[~inside]).sum() <= 8  # only a pixel on the very edge may count as inside


def test_the_nearer_triangle_hides_the_further():
    corners = np.array([[0, 0], [9, 0], [0, 9]] * 2)
    points = np.column_stack([corners, [1, 1, 1, 5, 5, 5]]).astype("f4")
    out = np.zeros((4, 4, 4), "f4")
    rasterise(points, np.arange(6, dtype="i4").reshape(2, 3), np.repeat(points[:, 2:], 4, axis=1), out)
    assert out == pytest.approx(1)


@given(seeds)
def test_repainting_is_its_formula(seed):
    random = np.random.default_rng(seed)
    plate, places = random.random((6, 7, 4), "f4"), random.uniform(0.2, 0.8, (6, 7, 2)).astype("f4")
    skins, light = (cv2.blur(random.uniform(0.4, 1, shape).astype("f4"), (3, 3)) for shape in ((16, 16, 8), (8, 8, 4)))
    places[0] = -1
    new, old, lit = (atlas.look_up(layer.copy(), places)[1:] for layer in (skins[..., :4], skins[..., 4:], light))
    rgb, bare, follow = plate[1:, :, :3], 1 - plate[1:, :, 3:], new[..., 3:]
    change = (rgb + BLACK) / (old[..., :3] * lit[..., :3]) - 1
    drawn = new[..., :3] * lit[..., :3] * (1 + bare * (follow * change + (1 - follow) * change.clip(-0.02, 0.02)))
    out = kernels.repaint(plate, places, skins, light, 0.02)
    assert out[1:] == pytest.approx(maps.mix(rgb, drawn - BLACK, old[..., 3] * lit[..., 3]), abs=0.01)
    assert np.array_equal(out[0], plate[0, :, :3])


def test_an_edge_drags_the_backdrop_less_the_further_it_is():
    field = np.zeros((21, 21, 2), "f4")
    ends = np.array([[10, 2], [10, 18]], "f4")
    kernels.splat_edges(ends, np.array([[3, 0], [3, 0]], "f4"), np.array([[0, 1]], "i4"), 5.0, field)
    expected = 3 * np.maximum(1 - (np.abs(np.arange(21) - 10) / 5) ** 2, 0) ** 2
    assert field[10, :, 0] == pytest.approx(expected, abs=1e-3)
    assert not field[..., 1].any()


def test_unpacking_adds_each_pixels_own_position():
    layers = np.random.default_rng(0).normal(0, 0.05, (5, 6, 4)).astype("f4")
    sources, places, moved = kernels.unpack(layers, 0.04)
    assert sources == pytest.approx(layers[..., :2] + np.dstack(np.meshgrid(range(6), range(5))))
    assert np.array_equal(places, layers[..., 2:])
    assert np.array_equal(moved, (layers[..., 2] >= 0) | (np.abs(layers[..., :2]).sum(axis=2) > 0.04))


@pytest.mark.parametrize("seed", range(5))
def test_closed_lids_and_lips_stay_closed_on_any_face(seed):
    actor, face = (synthetic_face((seed, which), 160).shape for which in range(2))
    shut = actor.copy()
    shut[landmarks.UPPER_LIDS] = shut[landmarks.LOWER_LIDS]
    shut[landmarks.INNER_LOWER_LIP] = shut[landmarks.INNER_UPPER_LIP]
    reshaped = Reshaping.between(actor, face).apply(shut, Pose.fit(shut, actor))
    assert Expression.of(reshaped).lids == pytest.approx([0, 0], abs=1e-5)
    assert Expression.of(reshaped).gape == pytest.approx(0, abs=1e-5)
    assert np.abs(reshaped - shut).max() > 0.02


def test_a_seed_gives_one_face_unless_the_actor_looks_like_it():
    first = synthetic_face(7, 160)
    assert np.array_equal(synthetic_face(7, 160).texture, first.texture)
    assert np.linalg.norm(synthetic_face(7, 160, [first.shape]).shape - first.shape, axis=1).mean() > 0.02
