import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from facedouble.engines.mesh import kernels
from facedouble.engines.mesh.eyes import tint_iris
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


@given(seeds, st.booleans())
def test_repainting_is_its_formula(seed, sharp):
    random = np.random.default_rng(seed)
    plate, places = (
        cv2.blur(random.random((12, 13, 4), "f4"), (2, 2)),
        random.uniform(0.2, 0.8, (12, 13, 2)).astype("f4"),
    )
    shifts = (random.integers(-32, 32, (12, 13, 2)) / 32).astype("f4")
    skins, light = (cv2.blur(random.uniform(0.4, 1, shape).astype("f4"), (3, 3)) for shape in ((16, 16, 8), (8, 8, 4)))
    plate[..., 3] = random.random()
    places[0], shifts[0, 1:], shifts[0, 0] = -1, 0.01, -1
    out, changed = kernels.repaint(
        plate[..., :3].copy(),
        plate[..., 3].copy(),
        np.dstack([shifts, places]),
        np.full((12, 13), sharp),
        skins,
        light,
        0.02,
    )
    assert np.array_equal(out[0], plate[0, :, :3]) and not changed[0, 1:].any() and changed[1:].all() and changed[0, 0]

    sources = (shifts + np.dstack(np.meshgrid(range(13), range(12)))).astype("f4")
    warped = cv2.remap(plate, sources, None, cv2.INTER_CUBIC if sharp else cv2.INTER_LINEAR)
    new, old, lit = (atlas.look_up(layer.copy(), places.clip(0.2)) for layer in (skins[..., :4], skins[..., 4:], light))
    rgb, bare, follow = warped[..., :3], 1 - warped[..., 3:].clip(0, 1), new[..., 3:]
    change = (rgb.clip(0) + BLACK) / (old[..., :3] * lit[..., :3]) - 1
    drawn = new[..., :3] * lit[..., :3] * (1 + bare * (follow * change + (1 - follow) * change.clip(-0.02, 0.02)))
    expected = maps.mix(rgb, drawn - BLACK, old[..., 3] * lit[..., 3])
    assert out[2:-3, 2:-3] == pytest.approx(expected[2:-3, 2:-3], abs=0.005)


def test_normals_are_the_summed_cross_products():
    points, triangles = atlas.vertices(atlas.atlas().shape), atlas.atlas().triangles
    a, b, c = points[triangles.T]
    summed = np.zeros_like(points)
    np.add.at(summed, triangles, np.cross(c - a, b - a)[:, None])
    assert atlas.normals(points) == pytest.approx(summed / np.linalg.norm(summed, axis=1, keepdims=True), abs=1e-4)


@pytest.mark.parametrize("gain", [0.5, 1.4])
def test_tinting_changes_the_iris_and_leaves_the_white_and_the_glint(gain):
    y, x = np.mgrid[:30, :40]
    before = np.where(np.hypot(x - 20, y - 15) < 8, 0.2, 0.8)[..., None].repeat(3, axis=2).astype("f4")
    before[12, 17] = 1
    rgb, opening = before.copy(), np.full((26, 36), 255, np.uint8)
    tint_iris(rgb, np.zeros((30, 40, 2), "f4"), 2, 2, opening, 20.0, 15.0, 8.0, np.full(3, gain, "f4"))
    assert rgb[15, 25] == pytest.approx((0.2 + BLACK) * gain - BLACK, abs=1e-4)
    assert np.array_equal(rgb[before > 0.5], before[before > 0.5])


def test_an_edge_drags_the_backdrop_less_the_further_it_is():
    field = np.zeros((21, 21, 2), "f4")
    ends = np.array([[10, 2], [10, 18]], "f4")
    kernels.splat_edges(ends, np.array([[3, 0], [3, 0]], "f4"), np.array([[0, 1]], "i4"), 5.0, field)
    expected = 3 * np.maximum(1 - (np.abs(np.arange(21) - 10) / 5) ** 2, 0) ** 2
    assert field[10, :, 0] == pytest.approx(expected, abs=1e-3)
    assert not field[..., 1].any()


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
