"""A stopped job goes on from its last finished segment, and only that very job does."""

import shutil
from fractions import Fraction

import numpy as np
import pytest
from film.plates import FACE, SIZE, clip, head, sequence
from long.stopping import LENGTH, Counter, PlugPulledError, content, names, shorten_segments, stop_at
from media.footage import make_video, pictures, shown_times

import facedouble
from facedouble import FacedoubleError, InputError
from facedouble.jobs.rendering.segments import segments_of
from facedouble.provenance import delivery

from scenes import person, save

FRAMES = 20
UNEVEN = {"stamps": np.cumsum([0, *[40, 33, 71] * 7])[:FRAMES].tolist(), "time_base": Fraction(1, 1000)}


@pytest.fixture(autouse=True)
def short_segments(monkeypatch):
    shorten_segments(monkeypatch)


@pytest.fixture(scope="module")
def shot(tmp_path_factory):
    return clip(
        tmp_path_factory.mktemp("shot") / "shot.mp4", "libx264", frames=FRAMES, sound=[("aac", "eng")], **UNEVEN
    )


def stopped(job, *given, at=2 * LENGTH + 2, **options):
    with pytest.raises(PlugPulledError):
        job(*given, **options, progress=stop_at(at))


def rendered_by(job, *given, **options):
    job(*given, **options, progress=(counter := Counter()))
    return counter.rendered


@pytest.mark.parametrize("count", [1, 2, 99, 100, 101, 133, 134, 1000])
def test_segments_cover_every_frame_once_and_none_is_tiny(count):
    segments = segments_of(range(7, 7 + count), 100)
    assert [number for segment in segments for number in segment] == list(range(7, 7 + count))
    assert all(min(count, 33) <= len(segment) <= 133 for segment in segments)


def test_the_result_and_its_passes_are_those_of_an_unbroken_run(shot, tmp_path):
    def outputs(name):
        folder = tmp_path / name
        return {"output": folder / "out.mp4", "matte": folder / "matte.mkv", "layer": folder / "layer"}

    unbroken = facedouble.swap(shot, FACE, **outputs("unbroken"))
    stopped(facedouble.swap, shot, FACE, **outputs("broken"))
    assert all(name.startswith(".") for name in names(tmp_path / "broken"))
    report = facedouble.swap(shot, FACE, **outputs("broken"), progress=(counter := Counter()))

    assert counter.rendered == FRAMES - 2 * LENGTH
    assert report.people == unbroken.people and report.people[0].swapped == [(0, FRAMES - 1)]
    assert names(tmp_path / "broken") == names(tmp_path / "unbroken")
    for name in ("matte", "layer"):
        assert content(outputs("broken")[name]) == content(outputs("unbroken")[name])
    # x264 does not promise the same bytes for the same pictures.
    assert [packet[:-1] for packet in content(report.output)] == [packet[:-1] for packet in content(unbroken.output)]
    assert np.abs(pictures(report.output) - pictures(unbroken.output)).mean(axis=(1, 2, 3)).max() < 1 / 255
    assert shown_times(report.output) == shown_times(shot)
    assert facedouble.verify(report.output).label


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"),
    [
        ("a.mov", "libx265", "yuv420p10le"),
        ("a.mov", "prores", "yuv422p10le"),
        ("a.webm", "libvpx-vp9", "yuva420p"),
        ("a.mkv", "libsvtav1", "yuv420p"),
        ("a.avi", "mpeg4", "yuv420p"),
        ("a.ts", "libx264", "yuv420p"),
        ("a.mpg", "mpeg2video", "yuv420p"),
        ("a.mxf", "mpeg2video", "yuv420p"),
    ],
)
def test_segments_of_every_codec_join_without_a_seam(name, codec, pixel_format, tmp_path):
    def draw(*where):
        picture = head(*where)
        return np.dstack([picture, np.full(SIZE[::-1], 10 * where[2], np.uint8)]) if "yuva" in pixel_format else picture

    plate = make_video(tmp_path / name, codec, pixel_format, size=SIZE, stamps=range(FRAMES), draw=draw)
    output = facedouble.swap(plate, FACE, start=FRAMES - 3).output
    assert shown_times(output) == shown_times(plate)
    errors = np.abs(pictures(output) - pictures(plate)).mean(axis=(1, 2, 3))
    assert errors[:-3].max() < 1.5 / 255
    if "yuva" in pixel_format:
        alphas = [frame.samples.alpha().mean() * 255 for frame in facedouble.media.open_plate(output).frames()]
        assert alphas == pytest.approx(range(0, 10 * FRAMES, 10), abs=2)


def test_hide_goes_on_with_the_same_face_and_then_forgets_it(shot, tmp_path, own_cache):
    stopped(facedouble.hide, shot, tmp_path / "out.mp4")
    seeds = set((own_cache / "unfinished").iterdir())
    assert rendered_by(facedouble.hide, shot, tmp_path / "out.mp4") == FRAMES - 2 * LENGTH
    assert len(seeds - set((own_cache / "unfinished").iterdir())) == 1
    assert names(tmp_path) == ["out.mp4"]


@pytest.mark.parametrize("changed", ["plate", "portrait", "option", "segment"])
def test_stale_work_is_never_used(changed, shot, portrait, tmp_path):
    plate, face, options = shutil.copy(shot, tmp_path / "a.mp4"), shutil.copy(portrait, tmp_path / "face.png"), {}
    stopped(facedouble.swap, plate, face, at=LENGTH + 2)
    if changed == "plate":
        clip(plate, "libx264", frames=FRAMES)
    elif changed == "portrait":
        save(face, person(2))
    elif changed == "option":
        options = {"start": 1}
    else:
        (packets,) = tmp_path.rglob("0.packets")
        packets.write_bytes(bytes(packets.stat().st_size))
    assert rendered_by(facedouble.swap, plate, face, **options) == FRAMES
    assert names(tmp_path) == ["a.mp4", "a.swapped.mp4", "face.png"]


def test_a_mistyped_command_in_between_loses_nothing(shot, tmp_path):
    output = tmp_path / "out.mp4"
    stopped(facedouble.swap, shot, FACE, output)
    with pytest.raises(InputError):
        facedouble.swap(shot, FACE, output, who=7)
    assert rendered_by(facedouble.swap, shot, FACE, output) == FRAMES - 2 * LENGTH


def test_a_failure_while_labelling_costs_no_frame(tmp_path, monkeypatch):
    def label_half(files, **claim):
        real(files[:4], **claim)
        raise FacedoubleError("the disk is full")

    plate, real = sequence(tmp_path / "plate", frames=9), delivery.label
    with monkeypatch.context() as patch, pytest.raises(FacedoubleError, match="full"):
        patch.setattr(delivery, "label", label_half)
        facedouble.swap(plate, FACE, tmp_path / "out")
    assert rendered_by(facedouble.swap, plate, FACE, tmp_path / "out") == 0
    assert facedouble.verify(tmp_path / "out").label
    assert names(tmp_path) == ["out", "plate"]
