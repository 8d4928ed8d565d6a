"""Two real commands start together on a machine that has cached nothing."""

import os
import zipfile

import pytest
from film.plates import FACE, clip
from long.stopping import content, names, start_command

from facedouble.weights import model_path
from facedouble.weights.sources import Wheel
from facedouble.weights.table import MODELS


def write_wheels(index):
    """Stand-ins for the wheels that hold the models, with the real models in them."""
    index.mkdir()
    for source in {model.source for model in MODELS.values() if model.required and isinstance(model.source, Wheel)}:
        name, version = source.requirement.split("==")
        with zipfile.ZipFile(index / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            for model in MODELS.values():
                if model.source == source:
                    wheel.write(model_path(model.name), model.member)
            about = f"{name}-{version}.dist-info"
            wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")


@pytest.mark.slow  # each compiles every kernel
def test_two_first_runs_fill_the_caches_together(tmp_path, monkeypatch):
    write_wheels(tmp_path / "index")
    monkeypatch.delenv("FACEDOUBLE_MODELS")
    monkeypatch.setenv("FACEDOUBLE_CACHE", os.fspath(tmp_path / "cache"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.fspath(tmp_path / "kernels"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", (tmp_path / "index").as_uri())
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    plate, results = clip(tmp_path / "shot.mkv"), tmp_path / "results"

    def finish(*outputs):
        for run in [start_command("swap", plate, "--face", FACE, "-o", results / output) for output in outputs]:
            _, said = run.communicate()
            assert run.returncode == 0, said

    finish("a.mkv", "b.mkv")
    assert len(names(tmp_path / "cache" / "tracks")) == 1 and any((tmp_path / "kernels").rglob("*.nbc"))
    monkeypatch.delenv("PIP_FIND_LINKS")
    finish("c.mkv")  # on what the two left in the caches

    assert content(results / "a.mkv") == content(results / "b.mkv") == content(results / "c.mkv")
    assert not any(name.startswith(".") for name in names(results))
