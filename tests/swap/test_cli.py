"""The command as users call it: its output, its JSON and its exit codes."""

import hashlib
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import facedouble
from facedouble import InputError
from facedouble.cli import main
from facedouble.jobs.casting.choosing import Who, split_cast
from facedouble.jobs.moments import Moment
from facedouble.media import open_plate
from facedouble.overlap import ahead
from facedouble.provenance import guard

from scenes import frames_of, is_red, moving_shot, person, reddened, save, write_clip


@pytest.fixture
def command(monkeypatch, capfd, tmp_path):
    """Runs in an empty folder, and gives the exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["facedouble", *map(str, words)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capfd.readouterr()

    return run


def test_swap_prints_one_object_and_keeps_the_plates_frames(command, plate, portrait, tmp_path):
    (tmp_path / "form.pdf").write_bytes(b"I agree")
    code, out, err = command("swap", plate, "--face", portrait, "-o", "out.mp4", "--consent", "form.pdf", "--json")
    report = json.loads(out)
    assert (code, report["output"], report["engine"], report["frames"]) == (0, "out.mp4", "mesh", 20)
    assert report["people"] == [{"person": 1, "swapped": [[0, 19]], "missed": [], "obscured": []}]
    assert report["keyframes"][0] == 0
    assert err.count("No recogniser") == 1
    assert [f.time for f in open_plate("out.mp4").frames()] == [f.time for f in open_plate(plate).frames()]
    assert np.abs(frames_of("out.mp4").astype(int) - frames_of(plate))[:, :, :100].mean() < 1.5

    code, out, _ = command("verify", "out.mp4", "--json")
    assert (code, json.loads(out)["label"]) == (0, True)
    assert json.loads(out)["consent"] == hashlib.sha256(b"I agree").hexdigest()


def test_verify_exits_4_on_real_footage(command, plate):
    code, out, err = command("verify", plate, "--json")
    assert (code, json.loads(out)["label"], json.loads(out)["watermark"]) == (4, False, False)
    assert "proves nothing" in err


def test_faces_gives_shots_people_and_an_unlabelled_sheet(command, plate):
    code, out, _ = command("faces", plate, "--json", "-o", "sheet.png")
    roster = json.loads(out)
    x, y, width, height = roster["people"][0]["box"]
    assert (code, roster["frames"], roster["shots"], roster["people"][0]["frames"]) == (0, 20, [[0, 19]], [[0, 19]])
    assert (x + width / 2, y + height / 2) == pytest.approx((240, 154), abs=10)
    assert frames_of("sheet.png").shape == (1, 192, 192, 3)
    assert not facedouble.verify("sheet.png").label


def test_the_demo_needs_nothing_and_a_second_run_overwrites_nothing(command, tmp_path):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "plate.mp4").write_text("mine")
    code, out, _ = command("demo", "-o", "demo")
    assert code == 0
    assert "before-after-2.png" in out
    assert (tmp_path / "demo" / "plate.mp4").read_text() == "mine"
    labelled = [
        facedouble.verify(f"demo/{name}").label for name in ("plate-2.mp4", "swapped-2.mp4", "before-after-2.png")
    ]
    assert labelled == [False, True, True]


def test_models_lists_each_licence(command):
    code, out, _ = command("models", "--json")
    assert code == 0
    assert "AGPL" in {model["name"]: model["licence"] for model in json.loads(out)["models"]}["guard"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.mp4", "--face", "face.png"], "absent.mp4: no such file"),
        (["empty.mp4", "--face", "face.png"], "empty.mp4: the file is empty"),
        (["wall.mp4", "--face", "face.png"], "wall.mp4: no face"),
        (["shot.mp4", "--face", "wall.png"], "wall.png: no face"),
        (["shot.mp4", "--face", "two.png"], "two.png: it shows 2 faces"),
        (["shot.mp4", "--face", "new\nline.png"], "new\\nline.png: no such file"),
        (["shot.mp4", "--face", "face.png", "-o", "wall.mp4"], "wall.mp4: already exists"),
        (["shot.mp4", "--face", "face.png", "-o", "shot.mp4", "--overwrite"], "is an input"),
        (["two.png", "--face", "face.png", "-o", "face.png", "--overwrite"], "is an input"),
        (["shot.mp4", "--face", "face.png", "--consent", "absent.pdf"], "absent.pdf"),
        (["shot.mp4", "--face", "face.png", "--engine", "other"], "other"),
    ],
)
def test_bad_input_gets_one_line_and_nothing_is_written(command, tmp_path, words, cause):
    wall, head = np.full((240, 320, 3), 90, "u1"), person(1)[50:450, 250:650]
    (tmp_path / "empty.mp4").touch()
    write_clip(tmp_path / "wall.mp4", [wall] * 3)
    write_clip(tmp_path / "shot.mp4", moving_shot(3, (320, 240)))
    for name, picture in (("wall", wall), ("face", head), ("two", np.hstack([head, head]))):
        save(tmp_path / f"{name}.png", picture)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    code, out, err = command("swap", *words)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_name_that_the_output_encoding_lacks_is_spelt_out(tmp_path):
    write_clip(tmp_path / "顔.mp4", moving_shot(2, (320, 240)))
    command = [sys.executable, "-m", "facedouble", "faces", "顔.mp4"]
    run = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert run.returncode == 0, run.stderr
    assert rb"\u9854.faces.png" in run.stdout


def test_the_part_before_the_damage_can_be_swapped(command, portrait, tmp_path):
    whole = write_clip(tmp_path / "whole.mkv", moving_shot(60, (320, 240))).read_bytes()
    (tmp_path / "cut.mkv").write_bytes(whole[: len(whole) * 2 // 3])
    code, _, err = command("swap", "cut.mkv", "--face", portrait)
    last = err.split("--end ")[1].strip(".\n")
    assert code == 2
    code, out, _ = command("swap", "cut.mkv", "--face", portrait, "--end", last, "--json")
    assert (code, json.loads(out)["frames"]) == (0, int(last) + 1)


@pytest.mark.parametrize("where", ["second", "shot", "cached", "portrait", "keyframe"])
def test_explicit_input_is_refused_wherever_it_is(command, tmp_path, monkeypatch, where):
    frames = list(moving_shot(56, (320, 240)))
    if where in ("second", "cached"):
        frames[29:54] = map(reddened, frames[29:54])
    if where == "shot":
        frames[33:35] = [reddened(frames[0][::-1])] * 2
    write_clip(tmp_path / "in.mp4", frames)
    save(tmp_path / "face.png", reddened(person(1)) if where == "portrait" else person(1))
    (tmp_path / "keys").mkdir()
    save(tmp_path / "keys" / "3.png", reddened(frames[3]) if where == "keyframe" else frames[3])
    if where == "cached":
        facedouble.faces("in.mp4")
    before = set(tmp_path.iterdir())
    monkeypatch.setattr(guard, "explicit_score", is_red)
    code, out, err = command("swap", "in.mp4", "--face", "face.png", "--keyframes", "keys")
    assert (code, out, err.count("\n")) == (3, "", 1)
    assert set(tmp_path.iterdir()) == before


def test_a_real_process_says_only_its_summary_and_never_loads_torch(portrait, tmp_path):
    words = ["-X", "importtime", "-m", "facedouble", "swap", portrait, "--face", "synthetic", "-o", tmp_path / "a.jpg"]
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True)
    lines = done.stderr.splitlines()
    assert done.stdout.startswith("Wrote ")
    assert all(line.startswith("import time:") for line in lines)
    assert not any(line.endswith(" torch") for line in lines)


@given(st.text("0123456789:.s,= -al", max_size=12) | st.text(max_size=8))
def test_the_parsers_accept_or_refuse_and_never_crash(text):
    for parse in (lambda text: Moment.parse("--end", text), Who.parse, split_cast):
        try:
            assert parse(text) is not None
        except InputError as error:
            assert repr(text) in str(error) or repr(text.strip()) in str(error)


@given(st.integers(0, 9), st.integers(0, 59), st.integers(0, 59_999))
def test_times_are_read_exactly(hours, minutes, milliseconds):
    seconds = Moment.parse("--start", f"{hours}:{minutes:02}:{milliseconds / 1000:06.3f}").seconds
    assert seconds == pytest.approx(3600 * hours + 60 * minutes + milliseconds / 1000)


def test_an_error_on_a_stages_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError), ahead(1 // number for number in (2, 1, 0)) as items:
        list(items)


def test_leaving_early_stops_a_stages_thread():
    made = []
    with ahead((made.append(number) for number in range(10**6)), depth=2) as items:
        next(items)
    assert len(made) < 10
