"""Several plates in one run."""

import json
import subprocess
import sys

import pytest
from film.plates import FACE, SIZE, clip, head, sequence, stored
from media.footage import scene

import facedouble
from facedouble import InputError
from facedouble.jobs import workshop
from facedouble.jobs.report import BatchReport, Failure, Report

from scenes import save


def test_the_command_goes_on_past_a_bad_file_and_prints_one_object(tmp_path):
    good = [clip(tmp_path / "a.mkv"), clip(tmp_path / "c.MP4", "libx264")]
    (tmp_path / "b.mov").touch()
    words = [sys.executable, "-m", "facedouble", "swap", tmp_path, "--face", FACE, "--json"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    batch = json.loads(done.stdout)
    assert done.returncode == 2
    assert [(one["plate"], one["frames"]) for one in batch["swapped"]] == [(str(path), 3) for path in good]
    assert [(one["plate"], one["exit_code"]) for one in batch["failed"]] == [(str(tmp_path / "b.mov"), 2)]
    assert "empty" in batch["failed"][0]["error"]
    assert done.stderr.splitlines()[-1].startswith("Swapped 2 of 3 plates")
    assert done.stderr.count("No recogniser") == 1
    assert facedouble.verify(tmp_path / "c.swapped.MP4").label


def test_earlier_results_sidecars_and_hidden_files_are_not_plates(tmp_path):
    plate = clip(tmp_path / "a.mkv")
    facedouble.swap(plate, FACE, matte=tmp_path / "any name.mkv")
    clip(tmp_path / "._a.mkv")
    batch = facedouble.swap(tmp_path, FACE, overwrite=True)
    assert ([one.plate for one in batch.swapped], batch.failed, batch.exit_code) == ([plate], [], 0)


def test_a_folder_with_one_sequence_is_one_plate(tmp_path):
    report = facedouble.swap(sequence(tmp_path / "in"), FACE)
    assert type(report) is Report
    keys = "output engine frames seconds keyframes people left_alone notes blurred labelled"
    assert " ".join(report.as_json()) == keys


def test_plates_of_every_kind_share_one_reading_of_the_portrait(tmp_path, portrait, monkeypatch):
    read, real = [], workshop.read_picture
    monkeypatch.setattr(workshop, "read_picture", lambda path: read.append(path) or real(path))
    plates = [clip(tmp_path / "a.mkv"), sequence(tmp_path / "b"), save(tmp_path / "c.png", head(*SIZE, 0))]
    faceless = clip(tmp_path / "d.mkv", draw=scene)
    batch = facedouble.swap([faceless, *plates], portrait, tmp_path / "out", matte=tmp_path / "mattes")
    assert read == [portrait]
    assert [failure.plate for failure in batch.failed] == [faceless]
    assert {path.stem for path in (tmp_path / "out").iterdir()} == {"a.swapped", "a.swapped.mkv", "b", "c.swapped"}
    assert {path.name for path in (tmp_path / "mattes").iterdir()} == {"a.matte", "b.matte", "c.matte.png"}
    assert stored(tmp_path / "mattes/b.matte").max(axis=(1, 2, 3)).tolist() == [1, 1, 1]


def test_no_result_replaces_another_plate_or_its_result(tmp_path):
    (tmp_path / "two").mkdir()
    plates = [clip(tmp_path / "a.mkv"), clip(tmp_path / "two/a.mkv", frames=2), clip(tmp_path / "b.mkv")]
    precious = clip(tmp_path / "b.swapped.mkv")
    before = precious.read_bytes()
    batch = facedouble.swap([*plates, precious], FACE, tmp_path, overwrite=True)
    assert [failure.plate for failure in batch.failed] == plates[1:]
    assert precious.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"face": "missing.jpg"}, "missing.jpg"),
        ({"face": FACE, "output": "one.mp4"}, "Name a folder"),
        ({"face": FACE, "holdout": "h.png"}, "one plate"),
    ],
)
def test_a_fault_in_the_options_stops_the_batch_at_once(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        facedouble.swap([clip(tmp_path / "a.mkv"), clip(tmp_path / "b.mkv")], **options)


@pytest.mark.parametrize(("codes", "gravest"), [([], 0), ([2, 2], 2), ([2, 1], 1), ([1, 3, 2], 3)])
def test_the_exit_code_is_the_gravest_failures(tmp_path, codes, gravest):
    assert BatchReport(tmp_path, 0, [], [Failure(tmp_path, "", code) for code in codes]).exit_code == gravest
