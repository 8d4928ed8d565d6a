import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from media.footage import scene

from facedouble.box import Box
from facedouble.media import Frame, frame_from_array
from facedouble.media.colour import load_transfer
from facedouble.media.orientation import Orientation
from facedouble.media.samples import RgbSamples
from facedouble.media.yuv import LUMA_WEIGHTS, YuvLayout, YuvSamples

quick = settings(max_examples=80, derandomize=True, deadline=None, database=None)
orientations = st.builds(Orientation, st.booleans(), st.booleans(), st.booleans())
layouts = st.builds(
    YuvLayout,
    width=st.integers(1, 21),
    height=st.integers(1, 21),
    bits=st.sampled_from([8, 10, 12, 16]),
    chroma_step=st.sampled_from([(1, 1), (2, 1), (2, 2), (4, 1)]),
    matrix=st.sampled_from(sorted(LUMA_WEIGHTS)),
    full_range=st.booleans(),
    interlaced=st.booleans(),
)


def noise(layout, rng):
    """Any codes at all, legal or not, with padding after each row."""
    across, down = layout.chroma_step
    shapes = [(layout.height, layout.width + 3), *[(-(-layout.height // down), -(-layout.width // across) + 3)] * 2]
    dtype = np.uint8 if layout.bits == 8 else np.uint16
    return YuvSamples([rng.integers(2**layout.bits, size=shape).astype(dtype) for shape in shapes], layout)


def any_box(width, height, rng):
    x, y = rng.integers(width), rng.integers(height)
    return Box(x, y, rng.integers(1, width - x + 1), rng.integers(1, height - y + 1))


def codes_per_pixel(samples):
    layout, (luma, *chroma) = samples.layout, samples.planes
    shared = np.ix_(layout.chroma_rows, layout.chroma_columns)
    return np.dstack([luma[:, : layout.width], *(plane[shared] for plane in chroma)]).astype(float)


@pytest.mark.parametrize(
    ("matrix", "bits", "full_range", "red"),
    [
        (1, 8, False, (63, 102, 240)),
        (6, 8, False, (81, 90, 240)),
        (6, 8, True, (76, 85, 255.5)),
        (1, 10, False, (250, 409, 960)),
        (9, 10, False, (294, 387, 960)),
    ],
)
def test_red_has_the_standard_codes(matrix, bits, full_range, red):
    assert YuvLayout(2, 2, bits, (1, 1), matrix, full_range).from_rgb @ [1, 0, 0, 1] == pytest.approx(red, abs=0.5)


def test_fields_keep_their_chroma_apart():
    assert list(YuvLayout(2, 8, 8, (2, 2), 1, False, interlaced=True).chroma_rows) == [0, 1, 0, 1, 2, 3, 2, 3]


@quick
@given(layouts, st.integers(0, 99))
def test_read_matches_numpy(layout, seed):
    rng = np.random.default_rng(seed)
    samples, box = noise(layout, rng), any_box(layout.width, layout.height, rng)
    expected = codes_per_pixel(samples) @ layout.to_rgb[:, :3].T + layout.to_rgb[:, 3]
    np.testing.assert_allclose(samples.read(box), expected[box.slices], atol=1e-5)


@quick
@given(layouts, st.integers(0, 99))
def test_write_matches_numpy_and_keeps_every_other_sample(layout, seed):
    rng = np.random.default_rng(seed)
    samples, box = noise(layout, rng), any_box(layout.width, layout.height, rng)
    rgb = rng.uniform(-0.3, 1.3, (box.height, box.width, 3)).astype(np.float32)
    matte = (rng.random(rgb.shape[:2]) < 0.4).astype(np.float32)
    change = np.zeros((layout.height, layout.width, 3))
    wanted = rgb @ layout.from_rgb[:, :3].T + layout.from_rgb[:, 3]
    change[box.slices] = (wanted - codes_per_pixel(samples)[box.slices]) * matte[..., None]
    before = [plane.astype(float) for plane in samples.planes]

    samples.write(box, rgb, matte)

    pixels = np.ix_(range(layout.height), range(layout.width))
    shared = np.ix_(layout.chroma_rows, layout.chroma_columns)
    for channel, index in enumerate([pixels, shared, shared]):
        total, count = np.zeros((2, *before[channel].shape))
        np.add.at(total, index, change[..., channel])
        np.add.at(count, index, 1)
        expected = np.clip(before[channel] + total / np.maximum(count, 1), 0, 2**layout.bits - 1)
        np.testing.assert_allclose(samples.planes[channel], expected, atol=0.52)


@quick
@given(layouts, orientations, st.sampled_from([None, "Rec.2100-PQ - Display", "Rec.2100-HLG - Display", "ARRI LogC4"]))
def test_pasting_what_was_read_changes_nothing(layout, orientation, colorspace):
    rng = np.random.default_rng(layout.width)
    samples = noise(layout, rng)
    before = [plane.copy() for plane in samples.planes]
    frame = Frame(samples=samples, orientation=orientation, transfer=colorspace and load_transfer(colorspace))
    box = any_box(frame.width, frame.height, rng)
    frame.paste(box, frame.read(box), np.ones((box.height, box.width), np.float32))
    assert frame.touched
    for plane, original in zip(samples.planes, before, strict=True):
        np.testing.assert_array_equal(plane, original)


@quick
@given(orientations, st.integers(0, 99))
def test_boxes_are_upright(orientation, seed):
    rng = np.random.default_rng(seed)
    frame = Frame(samples=RgbSamples.of(scene(9, 6)), orientation=orientation)
    box, whole = any_box(frame.width, frame.height, rng), frame.read(frame.box)
    np.testing.assert_array_equal(frame.read(box), whole[box.slices])
    np.testing.assert_array_equal(frame.view(box, box[2:]), np.rint(whole[box.slices] * 255))
    whole[box.slices] = rng.integers(256, size=(box.height, box.width, 3)) / 255
    frame.paste(box, whole[box.slices], np.ones((box.height, box.width)))
    np.testing.assert_allclose(frame.read(frame.box), whole, atol=1e-6)


def test_view_averages_fine_detail_away():
    stripes = np.zeros((60, 60, 3), np.uint8)
    stripes[:, ::2] = 255
    view = frame_from_array(stripes).view(Box(0, 0, 60, 60), (20, 20))
    assert abs(view - 127.5).max() < 64  # one sample a pixel would give 0 and 255


def test_float_frames_keep_values_over_one_and_stray_nans():
    light = np.full((4, 4, 3), 7.5, np.float32)
    light[0, 0] = np.nan
    frame = Frame(samples=RgbSamples.of(light), transfer=load_transfer("ACEScg"))
    working = frame.read(frame.box)
    assert np.isfinite(working).all()
    working[3, 3] = 1.055 * 20 ** (1 / 2.4) - 0.055
    frame.paste(frame.box, working, np.ones((4, 4)))
    assert np.isnan(light[0, 0]).all() and (light[1:3] == 7.5).all()
    assert light[3, 3] == pytest.approx([20] * 3, rel=1e-3)


@pytest.mark.parametrize(("name", "code"), [("Rec.2100-PQ - Display", 0.5806), ("Rec.2100-HLG - Display", 0.75)])
def test_hdr_reference_white_is_one(name, code):
    assert load_transfer(name).to_working(np.full((1, 1, 3), code)) == pytest.approx(np.ones((1, 1, 3)), abs=0.01)


@pytest.mark.parametrize("box", [Box(-1, 0, 4, 4), Box(62, 0, 4, 4), Box(0, 0, 0, 4)])
def test_a_box_outside_the_frame_is_an_error(box):
    with pytest.raises(ValueError, match="not inside"):
        frame_from_array(scene()).read(box)
