"""Previews through the Python API: the picture that a render gives, for any frame and casting, with its label."""

import av
import cv2
import numpy as np
import pytest
from film.plates import clip
from hypothesis import given, settings
from hypothesis import strategies as st
from media.footage import shown_times

import facedouble
from facedouble import InputError, RefusedError
from facedouble.engines.mesh.actor import ActorStudy
from facedouble.jobs.previewing.spool import Spool
from facedouble.media import open_plate
from facedouble.provenance import guard

from scenes import frames_of, is_red, moving_shot, person, reddened, save, scene, write_clip

SIZE = (400, 200)


@pytest.fixture(scope="module")
def busy_plate(tmp_path_factory):
    """Two people, and a ball that passes in front of the first."""
    frames = [scene(SIZE, (0, (110 + number, 100), 1.0), (2, (290, 100), 0.9)) for number in range(16)]
    for number, frame in enumerate(frames):
        cv2.circle(frame, (16 * number - 30, 118), 16, (30, 160, 60), -1)
    return write_clip(tmp_path_factory.mktemp("busy") / "shot.mp4", frames)


@pytest.fixture(scope="module")
def preview(busy_plate):
    with facedouble.open_preview(busy_plate) as preview:
        yield preview


def previewed(write, numbers, folder):
    folder.mkdir()
    for number in numbers:
        write(number, folder / f"{number}.png")
    return np.stack([frames_of(folder / f"{number}.png")[0] for number in sorted(numbers)]).astype(int)


def assert_alike(pictures, truth):
    """The cover's memory of frames further back than its run-up may move a few pixels by a little."""
    assert (np.abs(pictures - truth) > 2).mean(axis=(1, 2, 3)).max() < 3e-3


def test_any_frame_in_any_order_is_what_swap_renders_after_any_other_casting(preview, busy_plate, portrait, tmp_path):
    cast, numbers = {1: portrait, 2: "synthetic:3"}, [9, 15, 0, 7, 8, 3]
    preview.rehearse("synthetic:9", who="all").write_after(4, tmp_path / "other.png")
    rehearsal = preview.rehearse(cast=cast)
    report = facedouble.swap(busy_plate, None, tmp_path / "out.mkv", cast=cast, lossless=True, matte=tmp_path / "matte")
    rendered, plate = (frames_of(path)[sorted(numbers)].astype(int) for path in (report.output, busy_plate))
    assert (np.abs(rendered - plate) > 2).mean() > 0.05
    assert_alike(previewed(rehearsal.write_after, numbers, tmp_path / "after"), rendered)
    assert_alike(
        previewed(rehearsal.write_matte, numbers, tmp_path / "m"), frames_of(tmp_path / "matte")[sorted(numbers)]
    )
    assert np.array_equal(previewed(preview.write_before, numbers, tmp_path / "before"), plate)
    assert rehearsal.keyframes == report.keyframes
    assert preview.people == facedouble.faces(busy_plate, tmp_path / "sheet.png").people
    assert [facedouble.verify(tmp_path / name / "9.png").label for name in ("after", "m", "before")] == [1, 1, 0]


def test_paint_on_keyframes_shows_as_it_will_in_the_render(preview, busy_plate, tmp_path):
    casting, keys, numbers = {"face": "synthetic:3", "who": "all"}, tmp_path / "keys", [14, 6, 4, 1, 8]
    plain = preview.rehearse(**casting)
    plain.write_keyframe(12, keys)
    painted = plain.write_keyframe(3, keys)
    save(painted, cv2.circle(frames_of(painted)[0], (305, 110), 7, (40, 40, 220), -1))
    keyed = previewed(preview.rehearse(**casting, keyframes=keys).write_after, numbers, tmp_path / "keyed")
    report = facedouble.swap(busy_plate, output=tmp_path / "out.mkv", keyframes=keys, lossless=True, **casting)
    assert_alike(keyed, frames_of(report.output)[sorted(numbers)])
    blue = keyed[:, 110, 305, 2] - keyed[:, 110, 305, 0]
    assert blue[0] > 100 and blue[0] > blue[2] > blue[3] > blue[4]


def test_an_interlaced_plate_is_previewed_as_it_is_rendered(tmp_path):
    plate = clip(tmp_path / "fields.mkv", frames=4, tags={"field_order": 2})
    assert open_plate(plate).field_order
    with facedouble.open_preview(plate) as preview:
        pictures = previewed(preview.rehearse("synthetic:2").write_after, [2, 0], tmp_path / "after")
    assert_alike(pictures, frames_of(facedouble.swap(plate, "synthetic:2", lossless=True).output)[[0, 2]])


def test_a_new_portrait_studies_nothing_again_and_a_changed_file_is_read_again(preview, tmp_path, monkeypatch):
    portraits, pictures = [person(1), person(3)], []
    monkeypatch.setattr(ActorStudy, "add", lambda *_: pytest.fail("a track was studied again"))
    for index, portrait in enumerate(portraits):
        rehearsal = preview.rehearse(save(tmp_path / "face.png", portrait), who=1)
        pictures.append(previewed(rehearsal.write_after, [2], tmp_path / str(index)))
    assert np.abs(pictures[0] - pictures[1]).max() > 10


def test_the_guard_sees_plate_portrait_and_keyframe(preview, busy_plate, portrait, tmp_path, monkeypatch):
    monkeypatch.setattr(guard, "explicit_score", is_red)
    red = reddened(frames_of(busy_plate)[0])
    (tmp_path / "keys").mkdir()
    for attempt in (
        lambda: facedouble.open_preview(write_clip(tmp_path / "red.mp4", [red] * 2)),
        lambda: preview.rehearse(save(tmp_path / "red.png", reddened(person(1))), who=1),
        lambda: preview.rehearse(portrait, who=1, keyframes=save(tmp_path / "keys" / "0.png", red).parent),
    ):
        with pytest.raises(RefusedError):
            attempt()


def test_bad_requests_get_one_line_and_overwrite_nothing(preview, portrait, tmp_path):
    rehearsal = preview.rehearse(portrait, who=1)
    for attempt, cause in (
        (lambda: rehearsal.write_after(16, tmp_path / "a.png"), "no frame 16"),
        (lambda: rehearsal.write_after(0, portrait), "never overwritten"),
        (lambda: preview.write_before(0, portrait), "already exists"),
        (lambda: preview.thumbnail(3), "no person 3"),
        (lambda: preview.rehearse(portrait), "it shows 2 people"),
    ):
        with pytest.raises(InputError, match=cause):
            attempt()
    assert not [*tmp_path.iterdir()]


@settings(max_examples=15)
@given(numbers=st.lists(st.integers(0, 15), min_size=1, max_size=12), room=st.integers(2, 20))
def test_the_spool_gives_untouched_frames_in_any_order_however_little_room_it_has(busy_plate, numbers, room):
    plate = open_plate(busy_plate)
    truth = [frame.read(frame.box) for frame in plate.frames()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("facedouble.jobs.previewing.spool.MOST_BYTES", room * 100_000)
        spool = Spool(plate, busy_plate.parent)
    for number in numbers:
        frame = spool.at(number)
        assert np.array_equal(frame.read(frame.box), truth[number])
        frame.paste(frame.box, 1 - truth[number], np.ones(SIZE[::-1]))
    spool.close()


def test_a_proxy_is_labelled_h264_with_the_results_times_colours_and_sound(tmp_path):
    plate = clip(tmp_path / "in.mkv", "ffv1", "yuv444p10le", stamps=[0, 1, 2, 6, 7, 12], sound=[("flac", "eng")])
    report = facedouble.swap(plate, "synthetic")
    facedouble.write_proxy(report, proxy := tmp_path / "proxy.mp4")
    with av.open(proxy) as container:
        assert [stream.cctx.name for stream in container.streams] == ["h264", "aac"]
        assert container.streams.video[0].cctx.pix_fmt == "yuv420p"
        assert max(np.abs(frame.to_ndarray()).max() for frame in container.decode(audio=0)) > 0.05
    assert shown_times(proxy) == pytest.approx(shown_times(report.output), abs=1e-3)
    assert np.abs(frames_of(proxy).astype(int) - frames_of(report.output)).mean() < 3
    assert facedouble.verify(proxy).label


def test_previews_and_proxies_carry_the_watermark(tmp_path):
    plate = write_clip(tmp_path / "in.mp4", moving_shot(25))
    with facedouble.open_preview(plate) as preview:
        preview.write_before(5, tmp_path / "before.jpg")
        preview.rehearse("synthetic").write_after(5, tmp_path / "after.jpg")
    facedouble.write_proxy(facedouble.swap(plate, "synthetic"), tmp_path / "proxy.mp4")
    marked = [facedouble.verify(tmp_path / name).watermark for name in ("before.jpg", "after.jpg", "proxy.mp4")]
    assert marked == [False, True, True]
