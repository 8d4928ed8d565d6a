"""Delivering in another codec than the plate's."""

import shutil

import av
import pytest

import facedouble

import scenes


@pytest.fixture(scope="module")
def h264(tmp_path_factory):
    return scenes.write_clip(tmp_path_factory.mktemp("h264") / "shot.mp4", scenes.moving_shot(4, (480, 320)))


@pytest.mark.parametrize(("codec", "profile"), [("prores", "HQ"), ("dnxhr", "DNXHR HQX")])
def test_an_h264_plate_is_delivered_for_editing(h264, tmp_path, codec, profile):
    report = facedouble.swap(shutil.copy(h264, tmp_path), "synthetic:1", codec=codec)
    assert report.output.name == "shot.swapped.mov"
    with av.open(report.output) as written:
        assert written.streams.video[0].profile == profile
    before, after = scenes.frames_of(h264), scenes.frames_of(report.output)
    assert scenes.change_at(before, after, (240, 160)).min() > 3 > scenes.change_at(before, after, (40, 40)).max()


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("out.mov", {"codec": "cineform"}, "Choose from prores"),
        ("out.mp4", {"codec": "prores"}, "can't hold ProRes"),
        ("out.mov", {"codec": "prores", "lossless": True}, "no lossless mode"),
        ("out.####.png", {"codec": "prores"}, "is for a video"),
    ],
)
def test_a_codec_that_can_not_be_had_is_refused_before_the_work(h264, tmp_path, output, options, cause):
    with pytest.raises(facedouble.InputError, match=cause):
        facedouble.swap(h264, "synthetic:1", tmp_path / output, **options)
    assert [*tmp_path.iterdir()] == []
