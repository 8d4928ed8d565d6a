from fractions import Fraction
from itertools import accumulate

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from media.footage import (
    PATCH,
    SKIN,
    describe,
    make_video,
    outside,
    packets,
    paint,
    pictures,
    rewrite,
    scene,
    shown_times,
)

from facedouble.errors import InputError
from facedouble.media import check_output, open_plate

BT709 = {"color_primaries": 1, "color_trc": 1}
PQ = {"colorspace": 9, "color_primaries": 9, "color_trc": 16}
DNX = {"size": (256, 128), "options": {"profile": "dnxhr_hqx"}}


def with_alpha(width, height, index):
    return np.dstack([scene(width, height, index), np.broadcast_to(np.arange(width) * 4, (height, width))]).astype("u1")


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format", "how"),
    [
        ("Café 100%d – it's 顔.MP4", "libx264", "yuv420p", {"tags": BT709}),
        ("full.mp4", "libx264", "yuvj420p", {"tags": {"color_range": 2}}),
        ("bt601.mov", "libx264", "yuv422p10le", {"tags": {"colorspace": 6}}),
        ("anamorphic.mp4", "libx264", "yuv420p", {"tags": {"sample_aspect_ratio": Fraction(4, 3)}}),
        ("rgb.mkv", "libx264rgb", "rgb24", {}),
        ("deep.mp4", "libx265", "yuv420p10le", {"tags": BT709}),
        ("av1.mp4", "libsvtav1", "yuv420p", {"size": (64, 64), "options": {"preset": "12"}}),
        ("odd.webm", "libvpx-vp9", "yuv420p", {"size": (63, 47)}),
        ("hq.mov", "prores_ks", "yuv422p10le", {"options": {"profile": "3"}, "tags": BT709}),
        ("odd.mov", "prores_ks", "yuv422p10le", {"size": (63, 47)}),
        ("hqx.mxf", "dnxhd", "yuv422p10le", DNX),
        ("ffv1.mkv", "ffv1", "yuv444p16le", {"tags": {"sample_aspect_ratio": Fraction(2)}}),
        ("old.mpg", "mpeg1video", "yuv420p", {"tags": {"colorspace": 2}}),
        ("broadcast.ts", "mpeg2video", "yuv420p", {"stamps": range(40, 46)}),
        ("camera.avi", "mjpeg", "yuvj422p", {"tags": {"colorspace": 5, "color_range": 2}}),
        ("packed.mov", "rawvideo", "uyvy422", {"tags": BT709}),
    ],
)
def test_a_video_comes_back_as_it_came(tmp_path, name, codec, pixel_format, how):
    source = make_video(tmp_path / name, codec, pixel_format, **how)
    plate = open_plate(source)
    output = plate.default_output()
    assert output == source.with_suffix(".swapped" + source.suffix)
    check_output(plate, output)
    assert not output.exists()

    writer = rewrite(source, output)

    assert (writer.files, writer.notes) == ([output], [])
    assert describe(output) == describe(source)
    assert shown_times(output) == shown_times(source)
    before, after = pictures(source), pictures(output)
    assert abs(before[0] - scene(plate.width, plate.height) / 255).mean() < 0.012
    assert abs(outside(after - before, margin=4)).mean() < 0.008
    assert after[:, 12:20, 12:20].mean(axis=(0, 1, 2)) == pytest.approx(SKIN, abs=0.015)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    kind=st.sampled_from(
        [
            (".mp4", "libx264", "yuv420p"),
            (".mov", "libx264", "yuv422p10le"),
            (".mp4", "libx265", "yuv420p10le"),
            (".webm", "libvpx-vp9", "yuv420p"),
            (".mkv", "ffv1", "yuv420p12le"),
            (".mkv", "ffv1", "gbrp16le"),
            (".mov", "qtrle", "rgb24"),
        ]
    ),
    size=st.tuples(st.integers(64, 80), st.integers(32, 50)),
    rate=st.sampled_from([Fraction(24000, 1001), Fraction(25), Fraction(30000, 1001), Fraction(60)]),
    start=st.integers(0, 20),
    steps=st.lists(st.integers(1, 3), min_size=2, max_size=7),
)
def test_lossless_keeps_every_timestamp_and_every_pixel_outside(tmp_path_factory, kind, size, rate, start, steps):
    (suffix, codec, pixel_format), folder = kind, tmp_path_factory.mktemp("lossless")
    size = tuple(side - side % 2 for side in size) if codec.startswith("libx26") else size
    stamps = list(accumulate(steps, initial=start))
    source = make_video(
        folder / f"in{suffix}", codec, pixel_format, size=size, stamps=stamps, time_base=1 / rate, rate=rate
    )
    output = folder / f"out{suffix}"
    rewrite(source, output, lossless=True)
    assert describe(output) == describe(source)
    times = shown_times(source)
    assert shown_times(output) == times
    assert [frame.time for frame in open_plate(output).frames()] == [float(time - times[0]) for time in times]
    np.testing.assert_array_equal(outside(pictures(output)), outside(pictures(source)))


def test_painting_one_frame_leaves_those_predicted_from_it(tmp_path):
    source = make_video(tmp_path / "in.mp4", stamps=range(40))
    for frame, expected in zip(open_plate(source).frames(), pictures(source), strict=True):
        np.testing.assert_array_equal(frame.read(frame.box), expected)
        paint(frame)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_rotated_video_is_read_upright_and_stays_rotated(tmp_path, degrees, mirrored):
    source = make_video(
        tmp_path / "in.mov",
        tags={"sample_aspect_ratio": Fraction(2)},
        prepare=lambda _, video: video.set_display_rotation(degrees, hflip=mirrored),
    )
    upright = np.rot90(scene(), degrees // 90)[:, :: -1 if mirrored else 1] / 255
    plate = open_plate(source)
    assert (plate.height, plate.width, plate.pixel_aspect) == (*upright.shape[:2], 0.5 if degrees % 180 else 2)
    rewrite(source, tmp_path / "out.mov")
    after = pictures(tmp_path / "out.mov")[0]
    assert abs(outside(after - upright, margin=2)).mean() < 0.015
    assert after[PATCH.slices].mean(axis=(0, 1)) == pytest.approx(SKIN, abs=0.02)
    assert describe(tmp_path / "out.mov") == describe(source)


@pytest.mark.parametrize(("order", "code"), [("top", 2), ("bottom", 3)])
def test_field_order_is_kept(tmp_path, order, code):
    options = {"flags": "+ildct", "x264-params": f"{order[0]}ff=1"}
    source = make_video(tmp_path / "in.mkv", options=options, tags={"field_order": code})
    rewrite(source, tmp_path / "out.mkv")
    assert open_plate(source).field_order == open_plate(tmp_path / "out.mkv").field_order == order
    with av.open(tmp_path / "out.mkv") as container:
        assert all(picture.interlaced_frame for picture in container.decode(video=0))


def test_untouched_prores_frames_are_copied(tmp_path):
    source = make_video(tmp_path / "in.mov", "prores_ks", "yuv422p10le", options={"profile": "1"})
    output = tmp_path / "out.mov"
    rewrite(source, output, edit=lambda frame: frame.number in (1, 4) and paint(frame))
    same = [old == new for old, new in zip(packets(source, video=0), packets(output, video=0), strict=True)]
    assert same == [True, False, True, True, False, True]
    assert open_plate(output).footage.profile == "LT"


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"),
    [("a.mov", "prores_ks", "yuva444p10le"), ("a.webm", "libvpx-vp9", "yuva420p"), ("a.mkv", "ffv1", "bgra")],
)
def test_alpha_is_kept(tmp_path, name, codec, pixel_format):
    source = make_video(tmp_path / name, codec, pixel_format, draw=with_alpha)
    [output] = rewrite(source, open_plate(source).default_output()).files
    alpha = next(open_plate(output).frames()).samples.alpha()
    np.testing.assert_allclose(alpha, with_alpha(64, 48, 0)[..., 3] / 255, atol=0.015)


def test_hdr_metadata_in_the_stream_is_kept(tmp_path):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
    options = {"x265-params": f"log-level=none:master-display={display}:max-cll=1000,400"}
    source = make_video(tmp_path / "in.mp4", "libx265", "yuv420p10le", tags=PQ, options=options)
    rewrite(source, tmp_path / "out.mp4")
    before, after = (open_plate(path).footage.opening.side_data for path in (source, tmp_path / "out.mp4"))
    for key in ("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL"):
        assert bytes(after[key]) == bytes(before[key])
    assert describe(tmp_path / "out.mp4") == describe(source)
    assert pictures(tmp_path / "out.mp4")[:, 12:20, 12:20].mean(axis=(0, 1, 2)) == pytest.approx(SKIN, abs=0.03)


@pytest.mark.parametrize(("codec", "tag"), [("prores", b"apch"), ("libx264", b"avc1"), ("libx265", b"hev1")])
def test_hdr_metadata_in_the_container_is_kept(tmp_path, codec, tag):
    options = {"profile": "3"} if codec == "prores" else {}
    source = make_video(tmp_path / "in.mov", codec, "yuv422p10le", tags=PQ, options=options)
    # PyAV can't add the record, so it takes the place of the colour tags' box, which is as long or longer.
    data = bytearray(source.read_bytes())
    start = data.index(b"colr", data.rindex(tag))
    data[start : start + 8] = b"clli" + (1000).to_bytes(2) + (400).to_bytes(2)
    source.write_bytes(data)
    rewrite(source, tmp_path / "out.mov")
    with av.open(tmp_path / "out.mov") as container:
        light = container.streams.video[0].cctx.coded_side_data["content_light_level"]
    assert list(np.frombuffer(light, np.uint32)) == [1000, 400]
    assert len(pictures(tmp_path / "out.mov")) == 6


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        (".mp4", "h264"),
        (".webm", "vp9"),
        (".mxf", "dnxhd"),
        (".mpg", "mpeg2video"),
        (".ts", "h264"),
        (".mov", "prores"),
    ],
)
def test_another_extension_converts_and_says_so(tmp_path, suffix, codec):
    source = make_video(tmp_path / "in.mkv", "ffv1", "yuv444p", size=(256, 128), tags={"color_range": 2})
    output = tmp_path / f"out{suffix}"
    assert "converted from FFV1" in rewrite(source, output, edit=None).notes[0]
    assert describe(output)["name"] == codec
    assert abs(pictures(output) - pictures(source)).mean() < 0.008


def test_a_picture_too_narrow_for_hevc_is_refused(tmp_path):
    plate = open_plate(make_video(tmp_path / "in.mkv", "ffv1", size=(48, 40)))
    with pytest.raises(InputError, match="HEVC needs a width of 64"):
        check_output(plate, tmp_path / "out.mp4", lossless=True)


def test_a_codec_that_is_only_read_gives_an_mp4(tmp_path):
    source = make_video(tmp_path / "in.flv", "flv")
    writer = rewrite(source, open_plate(source).default_output())
    assert writer.files == [tmp_path / "in.swapped.mp4"]
    assert writer.notes == ["The picture was converted from flv1 to H.264 (yuv420p)."]


@pytest.mark.parametrize(("codec", "pixel_format"), [("prores", "yuv422p10le"), ("mjpeg", "yuvj420p")])
def test_lossless_is_refused_where_the_codec_has_no_such_mode(tmp_path, codec, pixel_format):
    tags = {"color_range": 2, "colorspace": 5} if codec == "mjpeg" else BT709
    source = make_video(tmp_path / "in.mov", codec, pixel_format, tags=tags)
    with pytest.raises(InputError, match=r"has no lossless mode.*\.mkv output \(FFV1\)"):
        check_output(open_plate(source), tmp_path / "out.mov", lossless=True)
    rewrite(source, tmp_path / "out.mkv", edit=None, lossless=True)
    np.testing.assert_array_equal(pictures(tmp_path / "out.mkv"), pictures(source))


@pytest.mark.parametrize(
    ("name", "lossless", "cause"),
    [
        ("out.xyz", False, "can't be written"),
        ("out.png", False, "Name a sequence"),
        ("out.mxf", False, "can't hold this plate's size"),
        ("out.mp4", True, "can't hold yuv444p16le"),
        ("out.####.png", True, "would change the plate's samples"),
    ],
)
def test_an_impossible_output_is_refused_up_front(tmp_path, name, lossless, cause):
    source = make_video(tmp_path / "in.mkv", "ffv1", "yuv444p16le")
    with pytest.raises(InputError, match=cause):
        check_output(open_plate(source), tmp_path / name, lossless)
    assert list(tmp_path.iterdir()) == [source]
