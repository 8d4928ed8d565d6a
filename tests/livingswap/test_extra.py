import sys

import pytest

import facedouble


def test_without_the_extra_the_error_gives_the_install_command(plate, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "diffusers", None)  # how Python marks a module as not to be had
    with pytest.raises(facedouble.InputError, match=r"pip install '\.\[diffusion\]'"):
        facedouble.swap(plate, "synthetic", engine="livingswap")
    with pytest.raises(facedouble.InputError, match=r"pip install '\.\[diffusion\]'"):
        facedouble.train("livingswap", tmp_path, tmp_path / "out", preset="tiny")
