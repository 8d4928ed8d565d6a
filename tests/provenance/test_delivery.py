import os
import subprocess
import sys
from pathlib import Path

import pytest

from facedouble.errors import FacedoubleError, InputError
from facedouble.provenance import Delivery, read_label


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def one_file(output, inputs=(), overwrite=False):
    return Delivery(output, [output], list(inputs), overwrite)


@pytest.mark.parametrize(("name", "sidecars"), [("a.mp4", []), ("a.mkv", ["new/a.mkv.c2pa"])])
def test_a_file_appears_labelled_and_only_when_published(tmp_path, make, name, sidecars):
    output = tmp_path / "new" / name
    with one_file(output) as delivery:
        assert delivery.scratch_output.name == name
        make(delivery.scratch_output)
        assert not output.exists()
        delivery.publish([delivery.scratch_output], engine="mesh")
    assert tree(tmp_path) == ["new", f"new/{name}", *sidecars]
    assert read_label(output).valid


def test_a_sequence_arrives_after_its_sidecar(tmp_path, make):
    names = ["a.0001.exr", "a.0002.exr"]
    with Delivery(tmp_path / "a.%04d.exr", [tmp_path / name for name in names], [], False) as delivery:
        moved = delivery.publish([make(delivery.scratch_output.with_name(name)) for name in names], engine="mesh")
    assert [path.name for path in moved] == ["a.frames.exr.c2pa", *names]
    assert tree(tmp_path) == [*names, "a.frames.exr.c2pa"]
    assert read_label(tmp_path / "a.####.exr").valid


@pytest.mark.parametrize(("name", "exists"), [("shot.swapped", False), ("shot.swapped", True), (".", True)])
def test_a_folder_holds_its_own_sidecar(tmp_path, make, monkeypatch, name, exists):
    monkeypatch.chdir(tmp_path)
    output = Path(name)
    if exists:
        output.mkdir(exist_ok=True)
    with Delivery(output, [output / "1.exr"], [], False) as delivery:
        assert output.exists() == exists
        delivery.publish([make(delivery.scratch_output / "1.exr")], engine="mesh")
    assert tree(output) == ["1.exr", "label.c2pa"]
    assert not list(tmp_path.glob(".*"))
    assert read_label(output).valid


def test_an_interrupted_job_leaves_nothing(tmp_path, make):
    with pytest.raises(KeyboardInterrupt), one_file(tmp_path / "x/y/a.png") as delivery:
        make(delivery.scratch_output)
        raise KeyboardInterrupt
    assert tree(tmp_path) == []


def test_what_cannot_be_labelled_is_not_published(tmp_path):
    with pytest.raises(FacedoubleError, match="can't be labelled"), one_file(tmp_path / "a.png") as delivery:
        delivery.scratch_output.write_bytes(b"not a picture")
        delivery.publish([delivery.scratch_output], engine="mesh")
    assert tree(tmp_path) == []


def test_a_move_that_breaks_off_is_taken_back(tmp_path, make, monkeypatch):
    output, real_replace = tmp_path / "out", Path.replace

    def replace(file, target):
        if target.name == "2.exr":
            raise KeyboardInterrupt
        return real_replace(file, target)

    monkeypatch.setattr(Path, "replace", replace)
    names = ["1.exr", "2.exr"]
    with pytest.raises(KeyboardInterrupt), Delivery(output, [output / name for name in names], [], False) as delivery:
        delivery.publish([make(delivery.scratch_output / name) for name in names], engine="mesh")
    assert tree(tmp_path) == []


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("named_as", ["in/a.0001.png", "in/a.####.png", "in"])
def test_an_input_is_never_overwritten(tmp_path, make, link, named_as):
    (tmp_path / "in").mkdir()
    output = plate = make(tmp_path / "in/a.0001.png")
    if link:
        output = tmp_path / "other.png"
        link(plate, output)
    with pytest.raises(InputError, match="is an input"), one_file(output, [tmp_path / named_as], overwrite=True):
        pass


@pytest.mark.parametrize("existing", ["a.png", "a.png.c2pa"])
def test_an_existing_file_or_sidecar_needs_overwrite(tmp_path, make, existing):
    output = tmp_path / "a.png"
    (tmp_path / existing).write_text("old")
    with pytest.raises(InputError, match=f"{existing}: already exists; pass --overwrite"), one_file(output):
        pass
    with one_file(output, overwrite=True) as delivery:
        assert (tmp_path / existing).read_text() == "old"
        delivery.publish([make(delivery.scratch_output)], engine="mesh")
    assert tree(tmp_path) == ["a.png"]
    assert read_label(output).valid


def test_a_file_that_appears_during_the_work_is_kept(tmp_path, make):
    output = tmp_path / "a.png"
    with pytest.raises(InputError, match="already exists"), one_file(output) as delivery:
        output.write_text("mine")
        delivery.publish([make(delivery.scratch_output)], engine="mesh")
    assert output.read_text() == "mine"


@pytest.mark.parametrize("name", ["file/a.png", "folder", "a" * 300 + ".png", "new/" + "a" * 300 + ".png"], ids=len)
def test_a_place_that_cannot_be_written_is_found_on_entry(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError), one_file(tmp_path / name, overwrite=True):
        pass
    assert tree(tmp_path) == ["file", "folder"]


def test_a_second_run_is_told_and_a_killed_one_is_cleared(tmp_path, make):
    output = tmp_path / "a.png"
    script = """
import sys
from pathlib import Path
from facedouble.provenance import Delivery
output = Path(sys.argv[1])
with Delivery(output, [output], [], False) as delivery:
    delivery.scratch_output.write_text("half")
    print(delivery.scratch_output, flush=True)
    input()
"""
    command = [sys.executable, "-c", script, output]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as first:
        half_written = Path(first.stdout.readline().strip())
        with pytest.raises(InputError, match="another run"), one_file(output):
            pass
        with one_file(tmp_path / "b.png"):
            pass
        first.kill()
    assert half_written.read_text() == "half"
    with one_file(output) as delivery:
        assert not half_written.exists()
        delivery.publish([make(delivery.scratch_output)], engine="mesh")
    assert tree(tmp_path) == ["a.png"]
