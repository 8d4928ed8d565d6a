from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import facedouble
from facedouble.compositing.blend import DARK, GREY, GREY_GAIN, blend_marked, composite
from facedouble.engines.interface import Patch
from facedouble.media import frame_from_array
from facedouble.surface.atlas import atlas, vertices
from facedouble.surface.raster import rasterise
from facedouble.tracking.crop import Cropper
from facedouble.watermark.pattern import PERIOD, mark_at

from scenes import finder, framed, frames_of, mesh_of, person, save


def marked(zoom=2.0, time=0.0, grade=lambda rgb: rgb, holdout=None):
    """What compositing adds to a face that the engine left as it was, in 8-bit levels, with the matte and surface."""
    side = round(200 * zoom)
    picture = framed(person(0), (side, side), (side / 2, side / 2), zoom)
    frame = replace(frame_from_array(grade(picture / 255)), time=time)
    crop = Cropper(finder().cover)(frame, mesh_of(picture))
    spots = np.full((*crop.cover.shape, 4), -1, np.float32)
    rasterise(vertices(crop.mesh), atlas().triangles, np.tile(atlas().texels(1) + 0.5, 2), spots)
    face = spots[..., 0] >= 0
    matte = composite(frame, crop, Patch(crop.rgb, face.astype(np.float32), spots[..., :2].copy()), holdout)
    return 255 * (frame.read(crop.box) - crop.rgb), matte, face


@settings(max_examples=25)
@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 6), st.integers(0, 99))
def test_the_kernel_is_the_plain_expression(height, width, cell, seed):
    random = np.random.default_rng(seed)
    under, over = random.uniform(-0.1, 1.2, (2, height, width, 1)) + random.normal(0, 0.02, (2, height, width, 3))
    matte = random.uniform(-0.5, 1.5, (height, width)).clip(0, 1)
    mark = random.normal(0, 0.01, (max(height // cell, 1), max(width // cell, 1), 3))
    whole = np.pad(mark.repeat(cell, 0).repeat(cell, 1), ((0, cell), (0, cell), (0, 0)), "edge")[:height, :width]
    lit = (over.max(axis=2) / DARK).clip(0, 1)
    colour = np.interp(np.abs(over - over[..., 1:2]).sum(axis=2), GREY, (0, 1))
    gains = np.dstack([GREY_GAIN + (1 - GREY_GAIN) * colour, colour, colour]) * lit[..., None]
    added = (whole * gains) @ np.array([[1, 1, 1], [0, -0.344, 1.772], [1.402, -0.714, 0]])
    blended = blend_marked(*(array.astype(np.float32) for array in (under, over, matte, mark)), cell)
    assert blended == pytest.approx(under + (over + added - under) * matte[..., None], abs=1e-5)


@pytest.mark.parametrize(("zoom", "time"), [(0.8, 0.0), (1.2, 1.7), (4.0, 3600.3)])
def test_the_mark_is_faint(zoom, time):
    added, _, face = marked(zoom, time)
    # Rounding to 8-bit Y'CbCr takes about a decibel more.
    assert 45.5 < 10 * np.log10(255**2 / np.square(added[face]).mean()) < 52
    assert np.abs(added).max() < 7


def test_nothing_changes_outside_the_matte():
    holdout = np.zeros((400, 400), np.float32)
    holdout[:, 200:] = 1
    added, matte, face = marked(holdout=holdout)
    assert (matte[face] == 0).mean() > 0.3
    assert not added[matte == 0].any()
    assert added[matte > 0].any()


def test_grey_stays_grey_and_black_stays_black():
    added, _, face = marked(grade=lambda rgb: np.dstack([rgb[..., 1]] * 3))
    assert not np.ptp(added, axis=2).any()
    assert 0.4 < added[face].std() < 1.2
    assert not marked(grade=np.zeros_like)[0].any()


@pytest.mark.parametrize("time", [0.0, 2.9, 86400.5])
def test_the_mark_drifts_and_repeats(time):
    now = mark_at(time, 50)
    assert np.allclose(mark_at(time + PERIOD, 50), now, atol=1e-6)
    assert 0 < 255 * (mark_at(time + 1 / 24, 50) - now).std() < 0.25


def test_the_mark_is_the_one_in_files_already_written():
    mark = mark_at(1.3, 50)[[12, 30, 34], [30, 18, 44]]
    assert 255 * mark == pytest.approx(
        np.array([[-0.38, -0.41, 0.58], [0.17, -1.56, 0.92], [0.02, 1.41, -0.0]]), abs=0.01
    )


def test_a_retouched_keyframe_brings_back_its_paint_and_not_its_mark(portrait, tmp_path):
    plate = save(tmp_path / "in.png", framed(person(0), (300, 300), (150, 150), 1.6))
    plain = frames_of(facedouble.swap(plate, portrait).output)[0].astype(int)
    keys = facedouble.keyframes(plate, portrait).output
    (key,) = keys.glob("*.png")
    save(key, cv2.circle(frames_of(key)[0], (115, 160), 6, (60, 80, 200), -1))
    change = np.abs(frames_of(facedouble.swap(plate, portrait, tmp_path / "out.png", keyframes=keys).output)[0] - plain)
    assert change[160, 115].max() > 50
    change[140:180, 95:135] = 0
    assert change.mean() < 0.002  # a second mark would give 0.1
