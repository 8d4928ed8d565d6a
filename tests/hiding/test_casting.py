"""Who is spared, who stands in, and what becomes of the secret behind the stand-ins."""

import json
import os
import shutil

import numpy as np
import pytest
from hiding.bareness import BLURRED, LEFT, RIGHT, SIZE, detail_left, hidden, pair, plate_of
from long.stopping import LENGTH, PlugPulledError, shorten_segments, stop_at

import facedouble
from facedouble import InputError, RefusedError
from facedouble.jobs.hiding import job
from facedouble.provenance import guard

from scenes import change_at, frames_of, is_red, person, reddened, save, scene

SAME, OTHER = 1.0, 2.0  # 8-bit levels between two faces on one head


def test_a_spared_number_is_the_one_that_faces_shows(tmp_path):
    frames = [scene(SIZE, (0, RIGHT, 1.1))] * 3 + [pair()[:, ::-1]] * 12
    interviewer = facedouble.faces(plate_of(tmp_path, frames)).people[-1]
    report, before, after = hidden(tmp_path, frames, spare=interviewer.person, blur=True)
    at, other = (LEFT, RIGHT) if interviewer.box.x < 260 else (RIGHT, LEFT)
    assert report.left_alone == [interviewer.person]
    assert change_at(before, after, at)[-1] == 0
    assert detail_left(before[-1], after[-1], other) < BLURRED


def test_a_spared_picture_spares_only_whoever_is_in_it(tmp_path, recogniser):
    options = {"spare": save(tmp_path / "her.png", person(0)), "blur": True, "recogniser": recogniser}
    assert hidden(tmp_path, [pair()], **options)[0].left_alone == [1]
    report, *_ = hidden(tmp_path, [scene(SIZE, (2, LEFT, 1.1))], **options)
    assert (report.left_alone, report.notes[0]) == ([], "Nobody was spared, as nobody surely looks like that picture.")


def test_a_volunteers_face_comes_with_the_blurs_and_is_never_the_actors(tmp_path, portrait, recogniser):
    frames = [scene(SIZE, (0, LEFT, 1.1), (0, (SIZE[0], 130), 1.3))]
    (report, (before,), (one,)), (*_, (two,)) = (hidden(tmp_path, frames, face=portrait) for _ in range(2))
    assert np.array_equal(one, two)
    assert change_at(before, one, LEFT) > OTHER
    assert detail_left(before, one, (SIZE[0], 130), 1.3) < BLURRED
    assert facedouble.verify(report.output).label
    with pytest.raises(InputError, match="looks like person 1"):
        hidden(tmp_path, frames, face=save(tmp_path / "own.png", person(0)), recogniser=recogniser)


def test_a_person_keeps_their_stand_in_through_a_batch_and_on_another_day(tmp_path, recogniser, monkeypatch):
    made, faces = [], job.StandIns.faces
    monkeypatch.setattr(job.StandIns, "faces", lambda *given: made.append(faces(*given)) or made[-1])
    both, alone = plate_of(tmp_path, [pair()], "both"), plate_of(tmp_path, [scene(SIZE, (2, RIGHT, 1.1))], "alone")
    file, options = tmp_path / "cast.json", {"recogniser": recogniser}
    facedouble.hide([both, alone], tmp_path / "out", stand_in=file, **options)
    facedouble.hide(alone, tmp_path / "later.png", stand_in=file, **options)
    facedouble.hide(alone, tmp_path / "without.png", **options)
    (neighbour, first), (in_batch,), (later,), (without,) = made
    same = [np.array_equal(first.shape, face.shape) for face in (neighbour, in_batch, later, without)]
    assert same == [False, True, True, False]
    stored = json.loads(file.read_text())
    assert (stored["version"], len(stored["stand_ins"])) == (1, 2)
    assert os.name != "posix" or file.stat().st_mode & 0o777 == 0o600


def test_a_folder_gets_one_stand_in_with_no_file_and_no_recogniser(tmp_path):
    for name in "ab":
        plate_of(tmp_path, [scene(SIZE, (0, LEFT, 1.1))] * 2, name)
    one, two = (frames_of(report.output)[0] for report in facedouble.hide(tmp_path).swapped)
    assert change_at(one, two, LEFT) < SAME < OTHER < change_at(one, frames_of(tmp_path / "a.mp4")[0], LEFT)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("my notes", "not a stand-in file"),
        ('{"format": "facedouble stand-ins", "version": 1, "seed": "7", "stand_ins": []}', "damaged"),
        ('{"format": "facedouble stand-ins", "version": 2}', "version 2"),
    ],
)
def test_another_file_is_not_taken_for_the_stand_ins_nor_harmed(content, cause, tmp_path):
    (file := tmp_path / "cast.json").write_text(content)
    with pytest.raises(InputError, match=cause):
        hidden(tmp_path, [pair()], stand_in=file)
    assert file.read_text() == content


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"blur": True, "stand_in": "cast"}, "Use one"),
        ({"face": "synthetic:7"}, "anyone could make that face"),
        ({"spare": "all"}, "would hide nobody"),
        ({"spare": "1,2"}, "everyone in it is spared"),
        ({"spare": 3}, "no person 3"),
        ({"who": 1, "spare": 1}, "both name person 1"),
        ({"stand_in": "no/folder"}, "can't be used"),
        ({"stand_in": "out.png", "output": "out.png"}, "goes there too"),
        ({"plate": ["in.png"], "spare": 1}, "belongs to one plate"),
        ({"plate": ["in.png"], "region": "1,1,9,9"}, "belongs to one plate"),
        ({"review": "in.png"}, "Give --review a folder"),
    ],
)
def test_options_that_cannot_hold_are_refused(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plate = plate_of(tmp_path, [pair()])
    with pytest.raises(InputError, match=cause):
        facedouble.hide(**{"plate": plate} | options)
    assert list(tmp_path.iterdir()) == [plate]


@pytest.fixture
def unfinished(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEDOUBLE_CACHE", os.fspath(tmp_path / "cache"))
    shorten_segments(monkeypatch)
    return lambda: list((tmp_path / "cache" / "unfinished").glob("*"))


def stop(plate, at):
    with pytest.raises(PlugPulledError):
        facedouble.hide(plate, progress=stop_at(at))


def test_a_refused_job_leaves_no_secret(tmp_path, unfinished, monkeypatch):
    plate = plate_of(tmp_path, [reddened(pair())])
    monkeypatch.setattr(guard, "explicit_score", is_red)
    for options in ({}, {"stand_in": tmp_path / "cast.json", "review": tmp_path / "review"}):
        with pytest.raises(RefusedError):
            facedouble.hide(plate, **options)
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [plate]


def test_a_secret_lasts_as_long_as_the_work_and_is_not_used_once_that_is_given_up(tmp_path, unfinished, monkeypatch):
    plate, secrets = plate_of(tmp_path, [scene(SIZE, (0, LEFT, 1.1))] * 2 * LENGTH), []
    keep = job.Unfinished.keep
    monkeypatch.setattr(job.Unfinished, "keep", lambda self, secret: (secrets.append(secret.seed), keep(self, secret)))
    stop(plate, 2)
    assert unfinished() == []
    stop(plate, LENGTH + 2)
    stop(plate, LENGTH + 2)
    (entry,) = unfinished()
    assert secrets[-1] not in entry.read_text()
    shutil.rmtree(*tmp_path.glob(".facedouble-*"))
    entry.with_name("0" * 32).write_bytes(bytes(range(16)))  # as release 0.2.0 left it
    facedouble.hide(plate)
    assert [secrets.index(seed) for seed in secrets] == [0, 1, 1, 3]
    assert unfinished() == []
