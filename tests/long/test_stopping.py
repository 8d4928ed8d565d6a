"""The command is really killed, interrupted and starved of disk."""

import signal
import sys

import pytest
from film.plates import FACE, clip, sequence
from long.stopping import LENGTH, Counter, content, names, shorten_segments, stall_at, start_command

import facedouble
from facedouble import InputError
from facedouble.engines import mesh
from facedouble.media import video
from facedouble.tracking.detector import Detector

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
FRAMES = 30


@pytest.fixture(autouse=True)
def short_segments(monkeypatch):
    shorten_segments(monkeypatch)


@pytest.fixture
def shot(tmp_path):
    return clip(tmp_path / "a.mkv", frames=FRAMES)


def finish(plate, output=None):
    """Returns how many frames were left to render."""
    facedouble.swap(plate, FACE, output, progress=(counter := Counter()))
    return counter.rendered


def assert_goes_on(shot, most_frames):
    assert [name for name in names(shot.parent) if not name.startswith(".")] == ["a.mkv"]
    assert finish(shot) <= most_frames
    assert names(shot.parent) == ["a.mkv", "a.swapped.mkv", "a.swapped.mkv.c2pa"]
    unbroken = facedouble.swap(shot, FACE, shot.with_name("unbroken.mkv")).output
    assert content(shot.with_name("a.swapped.mkv")) == content(unbroken)


@pytest.mark.parametrize(("sent", "exit_code"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_signal_ends_even_a_stuck_engine_and_the_job_goes_on(sent, exit_code, shot):
    with start_command("swap", shot, "--face", FACE, prelude=stall_at(FRAMES - 2)) as process:
        try:
            assert process.stdout.readline() == "stalled\n"
            with pytest.raises(InputError, match="another run"):
                finish(shot)
            process.send_signal(getattr(signal, sent))
            assert process.wait(60) == exit_code
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
    assert_goes_on(shot, FRAMES - 2 * LENGTH)


def test_a_disk_too_full_for_the_whole_file_costs_no_frame(shot):
    limit = shot.stat().st_size // 2  # over a segment
    prelude = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    with start_command("swap", shot, "--face", FACE, prelude=prelude) as process:
        _, said = process.communicate()
    assert process.returncode == 1
    assert "a.swapped.mkv: can't be written" in said and "same command" in said and "Traceback" not in said
    assert_goes_on(shot, 0)


def test_a_sequence_killed_while_it_is_moved_into_place_is_made_whole(tmp_path):
    plate, output = sequence(tmp_path / "plate", frames=5), tmp_path / "out"
    prelude = """
        import os, pathlib
        def replace(file, target, real=pathlib.Path.replace):
            if ".facedouble-" not in str(target) and target.name == "plate.1004.png":
                os.kill(os.getpid(), 9)
            return real(file, target)
        pathlib.Path.replace = replace
    """
    with start_command("swap", plate, "--face", FACE, "-o", output, prelude=prelude) as process:
        assert process.wait() == -9
    assert len(names(output)) == 3
    assert finish(plate, output) == 0
    assert names(output) == names(plate) and names(tmp_path) == ["out", "plate"]
    assert facedouble.verify(output).label


@pytest.mark.parametrize(
    ("owner", "name", "calls"), [(Detector, "search", 5), (mesh, "paint", 9), (video, "converted", FRAMES + 25)]
)
def test_an_error_on_any_thread_ends_the_run(owner, name, calls, shot, tmp_path_factory, monkeypatch):
    def failing(*given, real=getattr(owner, name), made=[]):  # noqa: B006, B008
        made.append(1)
        if len(made) == calls:
            raise MemoryError
        return real(*given)

    monkeypatch.setenv("FACEDOUBLE_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr(owner, name, failing)
    with pytest.raises(MemoryError):
        finish(shot)
    assert not shot.with_name("a.swapped.mkv").exists()
