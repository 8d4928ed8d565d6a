"""Each container is really cut and corrupted at seeded offsets, and saved in the odd ways that healthy files are."""

import io
import random
from itertools import islice

import av
import numpy as np
import pytest
from media.footage import make_image, make_video, scene
from PIL import Image

from facedouble.errors import InputError
from facedouble.media import DamagedPlateError, open_plate, open_writer, output_files
from facedouble.media.image_files import new_image, save_image

FRAMES, TS_PACKET = 24, 188
GROUPS = {"g": "8"}
X264 = GROUPS | {"preset": "veryfast", "x264-params": "b-adapt=0"}
MPEG = GROUPS | {"qmax": "2"}
VPX = {"deadline": "realtime", "cpu-used": "8", "b": "500k"}
# The encoder, its options, the sound and the muxer's options.
KINDS = {
    "h264.mp4": ("libx264", X264, "aac", {"movflags": "faststart"}),
    "fragments.mp4": ("libx264", X264, "aac", {"movflags": "frag_keyframe+empty_moov"}),
    "h264.mkv": ("libx264", X264, "aac", None),
    "live.mkv": ("libx264", X264, "aac", {"live": "1"}),
    "ffv1.mkv": ("ffv1", None, None, None),
    "vp9.webm": ("libvpx-vp9", VPX, None, None),
    "live.webm": ("libvpx", VPX, None, {"live": "1"}),
    "h264.flv": ("libx264", X264, "aac", None),
    "h264.ts": ("libx264", X264, "aac", None),
    "mpeg2.m2ts": ("mpeg2video", MPEG | {"bf": "2"}, None, None),
    "mpeg2.mpg": ("mpeg2video", MPEG | {"bf": "2"}, "mp2", None),
    "mpeg2.mxf": ("mpeg2video", MPEG, None, None),
    "mpeg4.avi": ("mpeg4", MPEG, "pcm_s16le", None),
}


def grainy(width, height, index):
    return scene(width, height, index) + np.random.default_rng(index).integers(
        48, size=(height, width, 3), dtype=np.uint8
    )


def read(path):
    """The frames that come, and whether a refusal follows them."""
    frames = []
    try:
        for frame in open_plate(path).frames():
            frames.append(frame.read(frame.box).tobytes())
    except DamagedPlateError as error:
        assert error.frame == len(frames)
        return frames, True
    except InputError:
        return frames, True
    return frames, False


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("healthy"), {}
    for name, (codec, options, sound, layout) in KINDS.items():
        sounds = [(sound, "eng")] if sound else []
        path = make_video(
            folder / name,
            codec,
            stamps=range(FRAMES),
            options=options,
            sound=sounds,
            draw=grainy,
            container_options=layout,
        )
        frames, refused = read(path)
        assert (len(frames), refused) == (FRAMES, False)
        made[name] = path.read_bytes(), frames
    return made


@pytest.fixture
def read_bytes(tmp_path):
    def reader(name, data):
        (tmp_path / name).write_bytes(data)
        return read(tmp_path / name)

    return reader


HARMS = {
    "cut": lambda data, at: data[:at],
    "cut near the end": lambda data, at: data[: -1 - at // 12],
    "never arrived": lambda data, at: data[:at] + bytes(len(data) - at + 70000),
    "zeroed": lambda data, at: data[:at] + bytes(4096) + data[at + 4096 :],
    "lost": lambda data, at: data[:at] + data[at + 3 * TS_PACKET :],
}


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("harm", HARMS)
def test_no_frame_is_lost_or_changed_in_silence(healthy, read_bytes, name, harm):
    data, whole = healthy[name]
    for at in random.Random(0).sample(range(len(data) // 8, len(data)), 6):
        if (name, harm) == ("h264.mp4", "zeroed"):  # it has no checksum, and zeros within the last frame may decode
            at = min(at, len(data) - 1024)
        frames, refused = read_bytes(name, HARMS[harm](data, at))
        assert frames == whole[: len(frames)], at
        assert refused or len(frames) == FRAMES, at


@pytest.mark.parametrize("name", KINDS)
def test_the_break_is_placed_close_to_the_cut(healthy, read_bytes, name):
    data, _ = healthy[name]
    with av.open(io.BytesIO(data)) as container:
        starts = [packet.pos for packet in container.demux(video=0) if packet.size]
    index = next(index for index in range(18, FRAMES) if starts[index])
    frames, refused = read_bytes(name, data[: starts[index] + 41])
    assert refused and index - 5 <= len(frames) <= index


def test_one_flipped_bit_fails_a_matroska_checksum(healthy, read_bytes):
    data, whole = healthy["ffv1.mkv"]
    frames, refused = read_bytes("a.mkv", data[:-3000] + bytes([data[-3000] ^ 1]) + data[-2999:])
    assert refused and frames == whole[: len(frames)]


@pytest.mark.parametrize("name", KINDS)
def test_padding_after_the_end_is_no_damage(healthy, read_bytes, name):
    data, whole = healthy[name]
    assert read_bytes(name, data + bytes(3001)) == (whole, False)


@pytest.mark.parametrize("packets", range(0, 40, 7))
def test_a_recorder_may_start_and_stop_anywhere(healthy, read_bytes, packets):
    data, whole = healthy["h264.ts"]
    frames, refused = read_bytes("a.ts", data[: len(data) - packets * TS_PACKET])
    assert not refused and len(frames) > FRAMES // 3
    assert len(set(frames) - set(whole)) <= 1  # the decoder doesn't always notice that the last one lacks its end
    frames, refused = read_bytes("a.ts", data[(packets + 4) * TS_PACKET + 50 :])
    assert not refused and frames and frames == whole[-len(frames) :]


def test_joined_transport_streams_are_no_damage(healthy, read_bytes):
    data, whole = healthy["h264.ts"]
    assert read_bytes("a.ts", data * 2) == (whole * 2, False)


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize(("name", "muxer"), [("mpeg4.avi", "avi"), ("h264.mkv", "matroska"), ("h264.flv", "flv")])
def test_a_file_written_to_a_pipe_states_no_length_and_is_whole(healthy, read_bytes, tmp_path, name, muxer):
    data, whole = healthy[name]
    with av.open(io.BytesIO(data)) as source, av.open(pipe := Pipe(), "w", format=muxer) as output:
        copy = output.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux(video=0)):
            packet.stream = copy
            output.mux(packet)
    assert read_bytes(name, pipe.getvalue()) == (whole, False)
    assert len(output_files(open_plate(tmp_path / name), tmp_path / "a.####.png")) < len(data)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".exr"])
@pytest.mark.parametrize("harm", ["cut", "never arrived"])
def test_a_still_without_its_end_is_refused_and_nothing_is_printed(tmp_path, read_bytes, capfd, suffix, harm):
    data = make_image(tmp_path / f"whole{suffix}", grainy(64, 48, 0)).read_bytes()
    for at in random.Random(0).sample(range(1, len(data) - 20), 10):
        assert read_bytes(f"a{suffix}", HARMS[harm](data, at)) == ([], True), at
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".exr", ".tif", ".dpx", ".avif", ".heic"])
def test_a_damaged_header_is_read_or_refused(tmp_path, read_bytes, suffix):
    path = tmp_path / f"whole{suffix}"
    if suffix == ".avif":
        Image.fromarray(scene()).save(path)
    else:
        save_image(path, new_image(scene()))
    data = path.read_bytes()
    assert len(read(path)[0]) == 1
    for at in range(0, 200, 7):
        frames, refused = read_bytes(path.name, data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :])
        assert len(frames) == (not refused)


@pytest.mark.parametrize("name", ["h264.flv", "mpeg2.mpg", "mpeg4.avi"])
@pytest.mark.parametrize("harm", ["zeroed", "lost"])
def test_what_follows_the_break_does_not_stop_the_part_before_it(healthy, read_bytes, tmp_path, name, harm):
    data, _ = healthy[name]
    frames, refused = read_bytes(name, HARMS[harm](data, len(data) * 3 // 4))
    plate = open_plate(tmp_path / name)
    with open_writer(plate, tmp_path / "part.mkv") as writer:
        for frame in islice(plate.frames(), len(frames)):
            writer.write(frame)
    written, output_refused = read(tmp_path / "part.mkv")
    assert refused and not output_refused and len(written) == len(frames)
