from fractions import Fraction

import numpy as np
import pytest
from media.footage import make_image, make_video, scene

from facedouble.media import DamagedPlateError, open_plate, video

OPEN_GOP = {"g": "12", "x264-params": "open-gop=1:scenecut=0"}
KINDS = {
    "h264.mp4": ("libx264", "yuv420p", {"g": "12"}),
    "open.mp4": ("libx264", "yuv420p", OPEN_GOP),
    "open.mkv": ("libx264", "yuv420p", OPEN_GOP),
    "open.ts": ("libx264", "yuv420p", OPEN_GOP),
    "hevc.mov": ("libx265", "yuv420p", {"x265-params": "log-level=none:keyint=12"}),
    "vp9.webm": ("libvpx-vp9", "yuv420p", {"g": "12"}),
    "prores.mov": ("prores", "yuv422p10le", {}),
    "mpeg4.avi": ("mpeg4", "yuv420p", {"g": "12"}),
    "mpeg2.mpg": ("mpeg2video", "yuv420p", {"g": "12", "bf": "2"}),
    "raw.h264": ("libx264", "yuv420p", {"g": "12"}),
    "h264.avi": ("libx264", "yuv420p", {"g": "12"}),
}
WITHOUT_TIMESTAMPS = ("mpeg2.mpg", "raw.h264", "h264.avi")


def seen(frames):
    return [(frame.number, frame.time, frame.read(frame.box).tobytes()) for frame in frames]


@pytest.mark.parametrize("name", KINDS)
def test_a_reading_from_the_middle_is_the_tail_of_the_whole_one(name, tmp_path, monkeypatch):
    codec, pixel_format, options = KINDS[name]
    plate = open_plate(make_video(tmp_path / name, codec, pixel_format, stamps=range(50), options=options))
    assert [frame.number for frame in plate.frames(47)] == [47, 48, 49]
    whole = seen(plate.frames())
    if name not in WITHOUT_TIMESTAMPS:
        monkeypatch.delattr(video.VideoPlate, "_from_the_top")
    for start in (23, 24, 25, 37, 49, 50):
        assert seen(plate.frames(start)) == whole[start:]


def test_a_variable_rate_is_no_hindrance(tmp_path):
    stamps = np.cumsum(np.random.default_rng(1).integers(10, 90, 40)).tolist()
    plate = open_plate(make_video(tmp_path / "a.mp4", stamps=stamps, time_base=Fraction(1, 1000), options={"g": "8"}))
    whole = seen(plate.frames())
    assert seen(plate.frames(27)) == whole[27:]


def test_a_seek_that_lands_wrongly_is_found_out(tmp_path):
    plate = open_plate(make_video(tmp_path / "a.mp4", stamps=range(40), options={"g": "8", "sc_threshold": "0"}))
    whole = seen(plate.frames())
    plate.indexes[0].stamps[16] = plate.indexes[0].stamps[24]
    assert seen(plate.frames(18)) == whole[18:]


def test_damage_is_met_at_the_same_frame_after_a_seek(tmp_path):
    path = make_video(tmp_path / "a.mkv", "ffv1", stamps=range(60), options={"g": "1"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    plate = open_plate(path)
    with pytest.raises(DamagedPlateError) as whole:
        list(plate.frames())
    with pytest.raises(DamagedPlateError) as sought:
        list(plate.frames(10))
    assert sought.value.frame == whole.value.frame > 10


def test_a_sequence_starts_at_its_own_number(tmp_path):
    for number in range(1001, 1006):
        make_image(tmp_path / f"a.{number}.png", scene(index=number))
    plate = open_plate(tmp_path / "a.####.png")
    assert seen(plate.frames(1004)) == seen(plate.frames())[3:]
