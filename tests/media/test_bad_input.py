import re
import socket
import struct
import wave
from contextlib import contextmanager, suppress
from itertools import islice

import av
import numpy as np
import pytest
from media.footage import make_image, make_video, pictures, scene

from facedouble.errors import InputError
from facedouble.media import DamagedPlateError, open_plate, open_writer, read_picture

DASH = """<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static" mediaPresentationDuration="PT1S">
<Period><AdaptationSet mimeType="video/mp4"><Representation id="1"><BaseURL>{url}</BaseURL></Representation>
</AdaptationSet></Period></MPD>"""


def grain(width, height, index):
    return np.random.default_rng(index).integers(256, size=(height, width, 3), dtype=np.uint8)


def refusal(action, path):
    with pytest.raises(InputError) as caught:
        action(path)
    message = str(caught.value)
    assert "\n" not in message and str(path) in message
    return message


@contextmanager
def unvisited_listener():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        yield f"http://127.0.0.1:{port}/a.ts", port
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def read_until_damage(path):
    good = []
    with pytest.raises(DamagedPlateError) as caught:
        for frame in open_plate(path).frames():
            good.append(frame.read(frame.box))
    return good, caught.value


@pytest.mark.parametrize(("action", "name"), [(open_plate, "a.mp4"), (open_plate, "a.exr"), (read_picture, "a.jpg")])
@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b"", "is empty"), (b"<html>403 Forbidden</html>", "a web page"), (b"\1" * 99, "damaged")],
)
def test_a_file_that_is_no_picture_is_refused(tmp_path, action, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert cause in refusal(action, tmp_path / name)


def test_sound_alone_is_refused(tmp_path):
    with wave.open(str(tmp_path / "a.mp4"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(800))
    assert "sound but no picture" in refusal(open_plate, tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"),
    [("a.mp4", "libx264", "yuv420p"), ("a.mkv", "libx264", "yuv420p"), ("a.avi", "ffv1", "yuv420p")],
)
@pytest.mark.parametrize("between_packets", [False, True])
def test_a_truncated_video_says_where_it_breaks(tmp_path, name, codec, pixel_format, between_packets):
    layout = {"movflags": "faststart"} if name == "a.mp4" else None
    source = make_video(tmp_path / name, codec, pixel_format, stamps=range(40), draw=grain, container_options=layout)
    whole = pictures(source)
    with av.open(source) as container:
        position = [packet.pos for packet in container.demux(video=0)][20]
    source.write_bytes(source.read_bytes()[: position + (0 if between_packets else 100)])

    good, error = read_until_damage(source)

    assert 17 <= error.frame == len(good) <= 20
    np.testing.assert_array_equal(good, whole[: error.frame])
    assert re.search(f"at frame {error.frame}\\..*--end {error.frame - 1}\\.", str(error))

    plate, output = open_plate(source), source.with_stem("part")
    with open_writer(plate, output, lossless=True) as writer:
        for frame in islice(plate.frames(), error.frame):
            writer.write(frame)
    np.testing.assert_array_equal(pictures(output), good)


def test_damage_in_the_middle_of_a_video_is_found(tmp_path):
    source = make_video(tmp_path / "a.mp4", stamps=range(40), draw=grain, options={"bf": "0"})
    with av.open(source) as container:
        position = [packet.pos for packet in container.demux(video=0)][20]
    with source.open("r+b") as file:
        file.seek(position)
        file.write(bytes(200))
    assert 0 < read_until_damage(source)[1].frame <= 20


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".exr", ".dpx", ".tif"])
def test_a_truncated_picture_is_found(tmp_path, suffix):
    files = [make_image(tmp_path / f"f.{number}{suffix}", grain(64, 48, number)) for number in range(5, 9)]
    files[2].write_bytes(files[2].read_bytes()[:-2000])
    good, error = read_until_damage(tmp_path)
    assert (len(good), error.frame) == (2, 7) and f"f.7{suffix}" in str(error)
    assert "damaged" in refusal(read_picture, files[2])


def test_a_folder_must_hold_one_unbroken_sequence(tmp_path):
    assert "no numbered pictures" in refusal(open_plate, tmp_path)
    for number in (1, 2, 4):
        make_image(tmp_path / f"a.{number:03d}.png", scene())
    good, error = read_until_damage(tmp_path)
    assert len(good) == 2 and re.search("a.003.png: .*missing at frame 3.*--end 2", str(error))
    assert "no file has such a name" in refusal(open_plate, tmp_path / "a.%05d.png")
    make_image(tmp_path / "b.001.png", scene())
    assert "holds 2 sequences" in refusal(open_plate, tmp_path)


def test_a_sequence_that_changes_size_says_where(tmp_path):
    make_image(tmp_path / "a.1.png", scene())
    make_image(tmp_path / "a.2.png", scene(32, 32))
    assert "changes size at frame 2" in str(read_until_damage(tmp_path)[1])


def test_a_huge_video_is_refused_by_its_header(tmp_path):
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W15000 H15000 F25:1 Ip C420jpeg\nFRAME\n" + bytes(999))
    assert "134 megapixels" in refusal(open_plate, tmp_path / "a.y4m")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"),
        ("a.mp4", "ffconcat version 1.0\nfile {url}\n"),
        ("a.mpd", DASH),
        (
            "a.sdp",
            "v=0\no=- 0 0 IN IP4 127.0.0.1\ns=a\nc=IN IP4 127.0.0.1\nm=video {port} RTP/AVP 33\na=control:{url}\n",
        ),
    ],
)
def test_a_playlist_opens_no_connection(tmp_path, name, text):
    with unvisited_listener() as (url, port):
        (tmp_path / name).write_text(text.format(url=url, port=port))
        refusal(open_plate, tmp_path / name)


def test_a_reference_movie_opens_no_connection(tmp_path):
    """QuickTime lets a track say that its pictures lie elsewhere."""
    data = make_video(tmp_path / "a.mov").read_bytes()
    with unvisited_listener() as (url, _):
        at, address = data.rindex(b"url ") - 4, url.encode() + b"\0"
        data = bytearray(data[:at] + struct.pack(">I4sI", 12 + len(address), b"url ", 0) + address + data[at + 12 :])
        for parent in (b"dref", b"dinf", b"minf", b"mdia", b"trak", b"moov"):
            start = data.rindex(parent, 0, at) - 4
            struct.pack_into(">I", data, start, struct.unpack_from(">I", data, start)[0] + len(address))
        (tmp_path / "a.mov").write_bytes(data)
        with suppress(InputError):
            pictures(tmp_path / "a.mov")


def test_a_playlist_of_local_files_is_refused(tmp_path):
    make_video(tmp_path / "part.mp4")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile part.mp4\n")
    assert "playlist" in refusal(open_plate, tmp_path / "a.mp4")


def test_a_colon_in_a_name_is_no_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert open_plate(make_video("take:1.mp4")).expected_frames == 6


def test_closing_a_writer_does_not_hide_the_error_that_stopped_it(tmp_path):
    plate = open_plate(make_video(tmp_path / "a.mp4", size=(256, 128)))
    with pytest.raises(KeyboardInterrupt), open_writer(plate, tmp_path / "out.mxf"):
        raise KeyboardInterrupt
