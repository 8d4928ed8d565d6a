"""The whole swap hands back a plate that conforms."""

from fractions import Fraction

import numpy as np
import pytest
from film.plates import FACE, clip, middle, sequence, stored
from hypothesis import given, settings
from hypothesis import strategies as st
from media.footage import describe, packets, pictures, shown_times

import facedouble
from facedouble import InputError
from facedouble.media.colour import load_transfer

# Extension, encoder, pixel format, and whether it has a lossless mode.
FORMATS = [
    (".mp4", "libx264", "yuv420p", True),
    (".mov", "libx264", "yuv422p10le", True),
    (".mp4", "libx265", "yuv420p10le", True),
    (".webm", "libvpx-vp9", "yuv420p", True),
    (".mkv", "ffv1", "gbrp16le", True),
    (".mov", "prores_ks", "yuv422p10le", False),
]
RATES = [Fraction(24000, 1001), Fraction(25), Fraction(30000, 1001), Fraction(60)]


@pytest.mark.parametrize(("suffix", "codec", "pixel_format", "lossless"), FORMATS)
@settings(max_examples=3)
@given(width=st.integers(160, 261), height=st.integers(140, 201), rate=st.sampled_from(RATES), late=st.integers(0, 9))
def test_only_the_face_changes(tmp_path_factory, suffix, codec, pixel_format, lossless, width, height, rate, late):
    if codec.startswith("libx"):
        width, height = width & ~1, height & ~1
    folder = tmp_path_factory.mktemp("trip")
    plate = clip(
        folder / f"a{suffix}", codec, pixel_format, size=(width, height), stamps=[late, late + 1, late + 3],
        rate=rate, time_base=1 / rate, sound=[("libopus" if suffix == ".webm" else "aac", "fra")],
    )  # fmt: skip
    report = facedouble.swap(plate, FACE, matte=folder / "matte.mkv", lossless=lossless)
    assert report.people[0].swapped == [(0, 2)]
    assert describe(report.output) == describe(plate)
    assert shown_times(report.output) == shown_times(plate)
    assert [data for _, data in packets(report.output, audio=0)] == [data for _, data in packets(plate, audio=0)]
    change, matte = np.abs(pictures(report.output) - pictures(plate)), pictures(folder / "matte.mkv")
    assert change[matte == 0].mean() <= (0 if lossless else 0.5 / 255)
    x, y = map(int, middle(width, height))
    assert change[:, y - 20 : y + 20, x - 20 : x + 20].mean() > 3 / 255


def test_lossless_with_a_codec_that_has_no_such_mode_names_one_that_has(tmp_path):
    plate = clip(tmp_path / "a.mov", "prores_ks", "yuv422p10le")
    with pytest.raises(InputError, match=r"ProRes has no lossless mode.*FFV1"):
        facedouble.swap(plate, FACE, lossless=True)
    assert list(tmp_path.iterdir()) == [plate]


def test_the_keyframes_of_a_log_plate_come_back_as_they_went(tmp_path):
    def log(rgb):
        return (load_transfer("ARRI LogC4").from_working(rgb / 255) * 65535).astype(np.uint16)

    plate, options = sequence(tmp_path / "in", ".tif", convert=log), {"colorspace": "ARRI LogC4"}
    keys = facedouble.keyframes(plate, FACE, tmp_path / "keys", **options).output
    facedouble.swap(plate, FACE, tmp_path / "plain", **options)
    facedouble.swap(plate, FACE, tmp_path / "keyed", keyframes=keys, **options)
    assert np.abs(stored(tmp_path / "plain") - stored(plate)).max() > 0.01
    assert np.array_equal(stored(tmp_path / "keyed"), stored(tmp_path / "plain"))
