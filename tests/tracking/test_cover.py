import cv2
import numpy as np
import pytest
import skimage.data

from facedouble.media import frame_from_array
from facedouble.surface import landmarks
from facedouble.tracking.cover import COVERED, GLASSES, SIDE, CoverNetwork
from facedouble.tracking.detector import Detector, tiles
from facedouble.tracking.mesh_network import SIZE, MeshNetwork, window_around
from facedouble.tracking.window import transform

network = CoverNetwork()


@pytest.fixture(scope="module")
def face():
    frame = frame_from_array(skimage.data.astronaut())
    window = Detector()(frame, tiles(frame.width, frame.height)[0])[0][0]
    mesh = MeshNetwork()(frame, window).mesh
    window = window_around(mesh)
    mesh = np.column_stack([transform(window.to_cut_out(SIZE), mesh), mesh[:, 2] * SIZE / window.side])
    return window.cut(frame, SIZE), mesh


def cover_of(picture, mesh):
    return cv2.resize(network(picture, mesh), (SIZE, SIZE))


def inside(mesh):
    """The face from the brows down: the astronaut has a fringe."""
    outline = cv2.fillPoly(np.zeros((SIZE, SIZE), np.uint8), [mesh[landmarks.OUTLINE, :2].astype(np.int32)], 1)
    outline[: int(mesh[landmarks.BROWS, 1].min())] = 0
    return cv2.erode(outline, np.ones((9, 9))) > 0


def test_returns_probabilities_even_for_a_black_frame(face):
    cover = network(np.zeros_like(face[0]), face[1])
    assert cover.shape == (SIDE, SIDE, 2) and cover.dtype == np.float32
    assert cover.min() >= 0 and cover.max() <= 1


LOOKS = {
    "plain": lambda picture: picture,
    "dark": lambda picture: picture // 5,
    "grey": lambda picture: np.dstack([cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)] * 3),
    "blue light": lambda picture: (picture * [0.5, 0.7, 1]).astype(np.uint8),
    "tiny": lambda picture: cv2.resize(cv2.resize(picture, (48, 48), interpolation=cv2.INTER_AREA), (SIZE, SIZE)),
}


@pytest.mark.parametrize("look", LOOKS)
def test_a_bare_face_is_clear_and_its_hair_is_not(face, look):
    picture, mesh = face
    cover = cover_of(LOOKS[look](picture), mesh)
    assert (cover[inside(mesh)] > 0.5).mean(axis=0).max() < 0.02
    assert cover[4:14, 76:116, COVERED].mean() > 0.7


@pytest.mark.parametrize("thing", ["coffee", "chelsea", "rocket"])
def test_finds_an_object_over_the_face(face, thing):
    picture, mesh = face
    bar = np.zeros((SIZE, SIZE), bool)
    bar[:, 95:125] = True
    covered = np.where(bar[..., None], getattr(skimage.data, thing)()[100 : 100 + SIZE, 100 : 100 + SIZE], picture)
    found = cover_of(covered, mesh)[..., COVERED] > 0.5
    assert found[bar & inside(mesh)].mean() > 0.95
    assert found[~bar & inside(mesh)].mean() < 0.08


def test_finds_frames_and_not_clear_lenses(face):
    picture, mesh = face
    left, right = mesh[landmarks.EYE_CORNERS, :2].mean(axis=1).astype(int)
    radius = int((right[0] - left[0]) * 0.4)
    frames = np.zeros((SIZE, SIZE), np.uint8)
    for eye in (left, right):
        cv2.circle(frames, eye, radius, 1, 2)
    cv2.line(frames, (left[0] + radius, left[1]), (right[0] - radius, right[1]), 1, 2)
    cover = cover_of(np.where(frames[..., None], np.uint8(30), picture), mesh)
    assert cover[frames > 0, GLASSES].mean() > 0.7
    assert cover[left[1], left[0]].max() < 0.2


def test_is_steady_under_a_small_shift(face):
    picture, mesh = face
    shifted = cover_of(np.roll(picture, 1, axis=1), mesh + np.array([1, 0, 0]))
    change = np.roll(shifted, -1, axis=1) - cover_of(picture, mesh)
    assert np.abs(change[inside(mesh)]).mean() < 0.01
