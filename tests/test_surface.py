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
from facedouble.surface import atlas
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
    plate, places = cv2.blur(random.random((12, 13, 3), "f4"), (2, 2)), random.uniform(0.2, 0.8, (12, 13, 2))
    shifts = (random.integers(-32, 32, (12, 13, 2)) / 32).astype("f4")
    skins, detail = (cv2.blur(random.uniform(0.4, 1, shape).astype("f4"), (3, 3)) for shape in ((8, 8, 8), (16, 16, 2)))
    places[0], shifts[0, 1:], shifts[0, 0], gains = -1, 0.01, -1, random.random(2, "f4")
    warp = np.dstack([shifts, places]).astype("f4")
    out, changed = kernels.repaint(plate, np.zeros((12, 13), "f4"), warp, skins, detail, gains)
    assert np.array_equal(out[0], plate[0]) and not changed[0, 1:].any() and changed[1:].all() and changed[0, 0]

    warped = cv2.remap(plate, (shifts + np.dstack(np.meshgrid(range(13), range(12)))).astype("f4"), None, 2)
    old, gain, bands = (atlas.look_up(one.copy(), warp[..., 2:].clip(0.2)) for one in (*np.dsplit(skins, 2), detail))
    own, kept = (warped + BLACK) / old[..., :3] - 1, old[..., 3:]
    own = kept * own + (1 - kept) * own.clip(-kernels.GRAIN, kernels.GRAIN)
    expected = old[..., :3] * gain[..., :3] * (1 + own) * (1 + gain[..., 3:] * (bands @ gains)[..., None]) - BLACK
    assert out[2:-3, 2:-3] == pytest.approx(expected[2:-3, 2:-3], abs=0.01)


def test_no_copy_of_what_covers_the_face_is_dragged_out_beside_it():
    plate, cover = np.full((8, 16, 3), 0.5, "f4"), np.zeros((8, 16), "f4")
    plate[:, 8:10], cover[:, 8:10] = 0, 1
    warp = np.full((8, 16, 4), (3, 0, 0.5, 0.5), "f4")
    skins = np.full((4, 4, 8), (*[0.5 + BLACK] * 3, 1, 1, 1, 1, 0), "f4")
    out, _ = kernels.repaint(plate, cover, warp, skins, np.zeros((4, 4, 2), "f4"), np.zeros(2, "f4"))
    assert out == pytest.approx(0.5, abs=0.02)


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
    tint_iris(rgb, np.zeros((30, 40, 2), "f4"), 2, 2, opening, 20.0, 15.0, 8.0, np.full(3, gain, "f4"), -BLACK)
    assert rgb[15, 25] == pytest.approx((0.2 + BLACK) * gain - BLACK, abs=1e-4)
    assert np.array_equal(rgb[before > 0.5], before[before > 0.5])
