"""Runs each page's examples in order, in a folder of generated inputs under the names that the pages use."""

import shutil
import sys
from glob import glob
from importlib.util import find_spec

import numpy as np
import pytest
from release.manual import PAGES, examples

import facedouble
from facedouble.cli import main
from facedouble.jobs import workshop

from scenes import moving_shot, person, save, scene, write_clip

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not all(map(find_spec, ["diffusers", "ray"])), reason="it needs the diffusion and cluster extras"
    ),
]

SIZE = (480, 320)
SMALLER = {"svd": "tiny", "14b": "tiny", "head:6379": "local"}
SOONER = {"train": ["--steps", "2", "--excerpts", "2"], "pairs": ["--size", "128"]}


def can_not_run(example):
    if isinstance(example, str):
        return "torch.jit.load" in example  # it needs I3D's own file
    stock_vace = "livingswap" in example and example[0] == "swap" and "--checkpoint" not in example  # it needs a GPU
    return stock_vace or example == ["studio"]  # it never ends; .ci/install starts it


def shot(number, frames=20):
    backdrop = [(70, 90, 110), (150, 120, 60), (30, 110, 50)][number]
    return [scene(SIZE, (number, (170 + 70 * number + step, 160), 1.0), backdrop=backdrop) for step in range(frames)]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    for name in ("him", "portraits", "clips", "plates", "swaps", "plate", "shots/one", "rival-swaps"):
        (folder / name).mkdir(parents=True)
    for name, number in (
        ("her", 4),
        ("star", 4),
        ("him/front", 5),
        ("actor", 0),
        ("portraits/a", 5),
        ("portraits/b", 8),
    ):
        save(folder / f"{name}.jpg", person(number))
    write_clip(folder / "shot.mov", moving_shot(90, SIZE))
    write_clip(folder / "scene.mov", [*shot(0), *shot(1), *shot(2)])
    for name in ("interview.mp4", "reel.mov", "a.mov", "b.mp4", "plates/a.mov"):
        write_clip(folder / name, shot(0))
    for number in range(3):
        write_clip(folder / f"clips/{number}.mp4", shot(number))
    for number, frame in enumerate(shot(0, 4)):
        for name in ("plate", "shots/one"):
            save(folder / name / f"frame.{number:04d}.png", frame)
    write_clip(folder / "roto.mov", np.zeros((4, SIZE[1], SIZE[0], 3), np.uint8))
    (folder / "release.pdf").write_text("I agree.")
    facedouble.swap(folder / "plates", folder / "her.jpg", folder / "swaps")
    return folder


def prepare(page):
    """What a page takes to be there already, and another page makes."""
    if page.stem == "evaluation":
        facedouble.swap("shot.mov", "her.jpg")
        shutil.copy("clips/0.mp4", "rival-swaps/0.easy.mp4")
    if page.stem == "livingswap":
        facedouble.pairs("clips", "data", size=128)
        facedouble.train("livingswap", "data", "trained", preset="tiny", steps=2, excerpts=2)


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_the_examples_run(page, inputs, recogniser, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "job"))
    monkeypatch.setattr(workshop, "default_recogniser", lambda: recogniser if page.stem != "cluster" else None)
    prepare(page)
    names = {"facedouble": facedouble, "my_model": lambda picture, portrait: picture[:, ::-1].copy()}
    for example in examples(page):
        if can_not_run(example):
            continue
        if isinstance(example, str):
            exec(example, names)
            continue
        words = [SMALLER.get(word, word) for given in example for word in ("*" in given and glob(given)) or [given]]  # noqa: PTH207
        monkeypatch.setattr(sys, "argv", ["facedouble", *words, *SOONER.get(words[0], [])])
        with pytest.raises(SystemExit) as end:
            main()
        assert end.value.code == 0, example
