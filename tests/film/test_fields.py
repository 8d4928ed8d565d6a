"""Interlaced plates."""

import numpy as np
import pytest
from film.plates import FACE, ZOOM, clip, stored
from media.footage import pictures

import facedouble

from scenes import scene

WIDE = (320, 176)
TOP_FIRST, BOTTOM_FIRST = 2, 3  # FFmpeg's codes
SPEED = 6  # pixels a field


def woven(earlier_row, apart=1, gain=1.0):
    """A head that moves right. The later field is `apart` fields later, and `gain` times as bright."""

    def draw(width, height, index):
        rgb, later = (scene(WIDE, (0, (120 + SPEED * (2 * index + step), 88), ZOOM)) for step in (0, apart))
        rgb[1 - earlier_row :: 2] = later[1 - earlier_row :: 2] * gain
        return rgb

    return draw


def interlaced(path, order, **settings):
    return clip(path, "ffv1", "yuv444p", 6, **{"size": WIDE, "tags": {"field_order": order}} | settings)


@pytest.mark.parametrize(
    ("order", "earlier_row", "apart"), [(TOP_FIRST, 0, 1), (BOTTOM_FIRST, 1, 1), (TOP_FIRST, 0, 0)]
)
def test_each_field_has_the_face_where_it_is_at_that_time(tmp_path, order, earlier_row, apart):
    plate = interlaced(tmp_path / "a.mkv", order, draw=woven(earlier_row, apart))
    facedouble.swap(plate, FACE, stmap=tmp_path / "st")
    st = stored(tmp_path / "st")[1:-1]
    centre_line = np.abs(st[..., 0] - 0.5).argmin(axis=2)[:, 70:110]
    shift = (centre_line[:, 1 - earlier_row :: 2] - centre_line[:, earlier_row::2]).mean()
    assert shift == pytest.approx(SPEED * apart, abs=1.5)


def test_nothing_of_one_field_gets_into_the_other(tmp_path):
    plate = interlaced(tmp_path / "a.mkv", TOP_FIRST, draw=woven(0, apart=0, gain=0.6))
    before, after = (pictures(path)[0, 60:120, 100:140] for path in (plate, facedouble.swap(plate, FACE).output))
    assert np.abs(after - before).mean() > 0.01
    assert after[1::2].mean() / after[::2].mean() == pytest.approx(0.6, abs=0.03)


def test_the_fields_of_a_plate_on_its_side_are_columns(tmp_path):
    def draw(width, height, index):
        rgb, later = (scene(WIDE, (0, (120 + SPEED * (2 * index + step), 88), ZOOM)) for step in (0, 1))
        rgb, later = np.rot90(rgb).copy(), np.rot90(later)
        rgb[1::2] = later[1::2]
        return rgb

    def turn(output, video):
        video.set_display_rotation(-90)

    plate = interlaced(tmp_path / "a.mkv", TOP_FIRST, draw=draw, size=WIDE[::-1], prepare=turn)
    facedouble.swap(plate, FACE, stmap=tmp_path / "st")
    off_centre = np.abs(stored(tmp_path / "st")[1:-1, 70:110, :, 0] - 0.5)
    earlier, later = (2 * off_centre[..., start::2].argmin(axis=2).mean() + start for start in (1, 0))
    assert later - earlier == pytest.approx(SPEED, abs=1.5)


def test_untouched_keyframes_change_nothing(tmp_path):
    plate = interlaced(tmp_path / "a.mkv", TOP_FIRST, draw=woven(0))
    keys = facedouble.keyframes(plate, FACE).output
    plain, keyed = facedouble.swap(plate, FACE), facedouble.swap(plate, FACE, tmp_path / "k.mkv", keyframes=keys)
    assert np.abs(pictures(plain.output) - pictures(keyed.output))[:, 50:130, 100:200].mean() < 0.1 / 255
