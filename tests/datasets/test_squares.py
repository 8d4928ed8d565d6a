from dataclasses import replace

import cv2
import numpy as np
import pytest

from facedouble.diffusion import squares
from facedouble.media import frame_from_array
from facedouble.surface import atlas
from facedouble.tracking.crop import Cropper
from facedouble.tracking.track import Track
from facedouble.tracking.window import transform

import scenes


@pytest.fixture(scope="module")
def picture():
    return cv2.GaussianBlur(scenes.person(0)[::2, ::2], (0, 0), 2)


def track_along(mesh, path):
    meshes = (mesh + np.pad(path, ((0, 0), (0, 1)))[:, None]).astype(np.float32)
    return Track(7, meshes, np.ones(len(path)), np.zeros((len(path), 12)))


def test_squares_ignore_jitter_and_keep_up_with_a_leap(picture):
    path = np.random.default_rng(0).normal(0, 2, (60, 2))
    path[40:] += 300
    track = track_along(scenes.mesh_of(picture), path)
    windows = squares.steady_windows(track)
    assert np.diff([windows[number].x for number in range(7, 27)]).std() < 0.2 * np.diff(path[:20, 0]).std()
    for number, window in windows.items():
        points = transform(window.to_cut_out(100), atlas.vertices(track.mesh_at(number)))
        assert points.min() > 0 and points.max() < 99


@pytest.mark.parametrize(("size", "aspect"), [(96, 1.0), (400, 1.0), (256, 2.0)])
def test_a_square_lays_back_where_it_was_cut(workshop, picture, size, aspect):
    mesh = scenes.mesh_of(picture)
    frame = frame_from_array(cv2.resize(picture, None, None, 1 / aspect, 1, cv2.INTER_AREA))
    crop = Cropper(workshop.cover, squares.MARGIN)(replace(frame, pixel_aspect=aspect), mesh)
    window = squares.steady_windows(track_along(mesh, np.zeros((1, 2))))[7]
    back = squares.lay_back(squares.cut(crop.rgb, crop, window, size) / np.float32(255), crop, window)
    face = crop.outline() > 0
    assert np.abs(back - crop.rgb)[face].mean() < 0.6 * np.abs(np.roll(crop.rgb, 1, axis=1) - crop.rgb)[face].mean()
