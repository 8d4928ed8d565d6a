from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from av.stream import Disposition
from media.footage import describe, make_video, packets, rewrite, scene, shown_times

SOUND = [("aac", "eng"), ("ac3", "fra")]
COVER = cv2.imencode(".jpg", scene())[1].tobytes()


def add_subtitle(output, _):
    stream = output.add_mux_stream("subrip", time_base=Fraction(1, 1000))
    stream.metadata["language"] = "fra"
    packet = av.Packet("Ça va ?".encode())
    packet.stream, packet.time_base = stream, Fraction(1, 1000)
    packet.pts, packet.dts, packet.duration = 40, 40, 120
    return [packet]


def add_tags(output, video):
    output.metadata.update(
        location="+48.8566+002.3522/", creation_time="2024-05-06T07:08:09.000000Z", title="Interview"
    )
    video.metadata.update(timecode="01:02:03:04", handler_name="Phone camera")
    output.set_chapters([{"id": 1, "start": 0, "end": 5, "time_base": Fraction(1, 25), "metadata": {"title": "One"}}])


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".ts"])
def test_sound_is_copied_and_stays_in_step_with_a_late_picture(tmp_path, suffix):
    source, output = make_video(tmp_path / f"in{suffix}", sound=SOUND, stamps=range(3, 9)), tmp_path / f"out{suffix}"
    assert rewrite(source, output).notes == []
    assert describe(output) == describe(source)
    assert shown_times(output) == shown_times(source)
    for track in range(2):
        assert packets(output, audio=track) == packets(source, audio=track)


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".webm"])
def test_subtitles_are_copied_or_converted(tmp_path, suffix):
    source, output = make_video(tmp_path / "in.mkv", prepare=add_subtitle), tmp_path / f"out{suffix}"
    notes = rewrite(source, output).notes
    assert any("converted from subrip" in note for note in notes) == (suffix != ".mkv")
    assert [time for time, text in packets(output, subtitles=0) if "Ça va ?".encode() in text] == [Fraction(40, 1000)]
    assert ("subtitle", "fra") in describe(output)["tracks"]


@pytest.mark.parametrize("suffix", [".webm", ".mxf", ".mpg", ".avi"])
def test_sound_is_converted_where_it_must_be(tmp_path, suffix):
    source = make_video(tmp_path / "in.mkv", size=(256, 128), sound=SOUND, prepare=add_subtitle)
    notes = rewrite(source, tmp_path / f"out{suffix}").notes
    assert any(note.startswith("Track 2 (audio) was converted from aac") for note in notes)
    assert ("Track 4 (subtitle) was left out." in notes) == (suffix != ".webm")
    with av.open(tmp_path / f"out{suffix}") as container:
        assert len(container.streams.audio) == 2
        to_mono = av.AudioResampler("flt", "mono")
        sound = [part.to_ndarray()[0] for piece in container.decode(audio=0) for part in to_mono.resample(piece)]
    assert np.concatenate(sound)[4000:10000].max() == pytest.approx(0.25 * 2**0.5, abs=0.05)


def test_pcm_sound_becomes_aac_in_an_mp4(tmp_path):
    source = make_video(tmp_path / "in.mov", sound=[("pcm_s24le", "eng")])
    assert rewrite(source, tmp_path / "out.mp4").notes == ["Track 2 (audio) was converted from pcm_s24le to aac."]


def test_timecode_chapters_and_tags_are_kept(tmp_path):
    source, output = make_video(tmp_path / "in.mov", prepare=add_tags), tmp_path / "out.mov"
    assert rewrite(source, output).notes == []
    assert describe(output) == describe(source)
    with av.open(output) as container:
        assert container.streams.video[0].metadata["timecode"] == "01:02:03:04"
        assert container.metadata["location"].startswith("+48.8566")
        assert container.metadata["creation_time"].startswith("2024-05-06")
        [chapter] = container.chapters()
        assert (chapter["metadata"], chapter["end"] * chapter["time_base"]) == ({"title": "One"}, Fraction(1, 5))


@pytest.mark.parametrize("suffix", [".mov", ".mp4", ".mkv"])
def test_a_private_output_tells_no_place_date_or_device(tmp_path, suffix):
    source, output = make_video(tmp_path / f"in{suffix}", sound=SOUND, prepare=add_tags), tmp_path / f"out{suffix}"
    rewrite(source, output, private=True)
    with av.open(output) as container:
        tags = str([container.metadata, *(stream.metadata for stream in container.streams)])
        assert [stream.language for stream in container.streams.audio] == ["eng", "fra"]
    assert not any(secret in tags for secret in ("48.8566", "2024", "Phone", "Interview"))


def test_cover_art_is_never_copied(tmp_path):
    def add_cover(output, _):
        stream = output.add_mux_stream("mjpeg", width=64, height=48)
        stream.disposition = Disposition.attached_pic
        packet = av.Packet(COVER)
        packet.stream, packet.time_base, packet.pts, packet.dts = stream, Fraction(1, 25), 0, 0
        return [packet]

    source, output = make_video(tmp_path / "in.mp4", prepare=add_cover), tmp_path / "out.mp4"
    assert rewrite(source, output).notes == ["The thumbnail was left out."]
    assert COVER in source.read_bytes() and COVER not in output.read_bytes()


def test_fonts_are_the_only_attachments_copied(tmp_path):
    def attach(output, _):
        output.add_attachment("titles.ttf", "font/ttf", b"glyphs of a font")
        output.add_attachment("still.bin", "application/octet-stream", COVER)

    output = tmp_path / "out.mkv"
    rewrite(make_video(tmp_path / "in.mkv", prepare=attach), output)
    assert b"glyphs of a font" in output.read_bytes() and COVER not in output.read_bytes()
