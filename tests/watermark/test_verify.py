import json
import shutil

import av
import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

import facedouble
from facedouble.cli.commands import app
from facedouble.jobs import verifying
from facedouble.jobs.verifying import Search
from facedouble.watermark.pattern import Key, public_key

from scenes import RATE, frames_of, moving_shot, person, save, scene, write_clip

SIZE = (420, 390)


def verify(path):
    result = CliRunner().invoke(app, ["verify", str(path), "--json"])
    return result.exit_code, json.loads(result.stdout), result.stderr


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("marked") / "in.mp4", moving_shot(85, SIZE))


@pytest.fixture(scope="module")
def swapped(footage, portrait):
    return facedouble.swap(footage, portrait).output


@pytest.fixture(scope="module")
def reposted(swapped):
    """Cut to under 3 seconds, scaled to two thirds and cropped."""
    return [cv2.resize(frame, (280, 260), interpolation=cv2.INTER_AREA)[10:, 30:] for frame in frames_of(swapped)[13:]]


@pytest.fixture(scope="module")
def still(portrait, tmp_path_factory):
    return facedouble.swap(save(tmp_path_factory.mktemp("still") / "in.png", person(0)[:512, 200:712]), portrait).output


@pytest.mark.parametrize("across", [1, -1], ids=["as it is", "mirrored"])
def test_the_mark_outlasts_a_repost(reposted, tmp_path, across):
    with av.open(tmp_path / "post.mp4", "w") as container:
        stream = container.add_stream("libx264", RATE, {"crf": "28", "threads": "1"}, width=250, height=250)
        for frame in reposted:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame[:, ::across]))))
        container.mux(stream.encode())
    code, verdict, said = verify(tmp_path / "post.mp4")
    assert (code, verdict["label"], verdict["watermark"]) == (0, False, True)
    assert "proves nothing" not in said


def test_a_long_clip_is_sampled_from_end_to_end(reposted, tmp_path, monkeypatch, workshop):
    monkeypatch.setattr(verifying, "MOST_STRETCHES", 2)
    empty = [np.zeros_like(reposted[0])] * 5 * RATE
    clip = write_clip(tmp_path / "long.mp4", [*empty, *empty, *reposted, *empty])
    search = Search(clip, workshop)
    (found,) = search
    assert (search.stretches, search.whole, found.where) == (2, False, f" in the stretch from frame {10 * RATE}")
    assert found.evidence.chance(public_key()) < verifying.FALSE_ALARMS * found.share


def test_a_grey_clip_is_marked_too(portrait, tmp_path):
    grey = write_clip(tmp_path / "in.mp4", (np.dstack([frame[..., 1]] * 3) for frame in moving_shot(85, SIZE)))
    assert facedouble.verify(facedouble.swap(grey, portrait).output).watermark


def test_a_still_keeps_its_mark_without_its_label(still, tmp_path):
    assert (facedouble.verify(still).label, facedouble.verify(still).watermark) == (True, True)
    verdict = facedouble.verify(save(tmp_path / "copy.png", frames_of(still)[0]))
    assert (verdict.label, verdict.watermark) == (False, True)


def test_one_marked_face_among_others_is_found(portrait, tmp_path):
    group = save(tmp_path / "in.png", scene((760, 420), (0, (200, 210), 2.2), (0, (560, 210), 2.0)))
    assert not facedouble.verify(group).watermark
    assert facedouble.verify(facedouble.swap(group, portrait, who=2).output).watermark


def test_a_folder_names_the_file_with_the_mark(still, tmp_path):
    save(tmp_path / "a_1.png", person(0))
    (tmp_path / "notes.txt").write_text("no picture")
    assert facedouble.verify(tmp_path).watermark_detail == "not found; only a part was searched"
    shutil.copy(still, tmp_path / "b.png")
    assert facedouble.verify(tmp_path).watermark_detail == "found on a face in b.png"


def test_a_sequence_is_read_as_a_clip(reposted, tmp_path):
    for number, frame in enumerate(reposted[:50], 1001):
        save(tmp_path / f"shot.{number}.png", frame)
    assert facedouble.verify(tmp_path / "shot.####.png").watermark_detail == "found on a face"


def test_a_file_changed_after_signing_is_told_and_still_found(swapped, tmp_path):
    data = bytearray(swapped.read_bytes())
    data[data.index(b"x264 - core")] ^= 1
    (tmp_path / "changed.mp4").write_bytes(data)
    code, verdict, said = verify(tmp_path / "changed.mp4")
    assert (code, verdict["label"], verdict["altered"], verdict["watermark"]) == (0, False, True, True)
    assert "changed after signing" in said


def test_the_label_alone_is_enough_where_no_face_shows(portrait, tmp_path):
    plate = save(tmp_path / "in.png", person(0)[:512, 200:712])
    everything = save(tmp_path / "holdout.png", np.full((512, 512, 3), 255, np.uint8))
    facedouble.swap(plate, portrait, layer=tmp_path / "layer.png", holdout=everything)
    code, verdict, _ = verify(tmp_path / "layer.png")
    assert (code, verdict["label"], verdict["watermark_detail"]) == (0, True, "not found, as no face was seen")


def test_what_is_no_picture_is_not_said_to_be_unmarked(tmp_path):
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    code, verdict, said = verify(tmp_path / "broken.mp4")
    assert (code, verdict["watermark_detail"]) == (4, "not looked for, as no picture could be read")
    assert "proves nothing" in said


def test_the_label_is_read_without_the_models(still, tmp_path, monkeypatch):
    monkeypatch.setenv("FACEDOUBLE_MODELS", str(tmp_path))
    monkeypatch.setenv("FACEDOUBLE_CACHE", str(tmp_path))
    verdict = facedouble.verify(still)
    assert (verdict.label, verdict.watermark) == (True, False)
    assert verdict.watermark_detail.startswith("not looked for: ")


def test_under_wrong_keys_the_correlations_are_standard_normal(footage, workshop):
    (unmarked,) = Search(footage, workshop)
    assert unmarked.evidence.chance(public_key()) > 1e-3
    keys = [Key.named(f"wrong {index}") for index in range(150)]
    for part in zip(*map(unmarked.evidence.correlations, keys), strict=True):
        assert (np.mean(part), np.std(part)) == pytest.approx((0, 1), abs=0.2)
    assert np.mean([unmarked.evidence.chance(key) < 0.1 for key in keys]) < 0.17
