"""Finds the clips, and deals them into splits by their content, so that a copy can't land on the other side."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facedouble.datasets.layout import TRAIN, VALIDATION, Dropped
from facedouble.errors import InputError
from facedouble.hashing import sha256_of
from facedouble.media.containers import CONTAINERS

_FEWEST_TO_SPLIT = 3  # the two that are left can still lend each other a face


@dataclass(frozen=True)
class Clip:
    path: Path
    name: str  # its path in the folder of clips
    key: str  # from its content
    split: str

    def random(self, *seed: int) -> np.random.Generator:
        """Draws of its own, so that they don't depend on which clips were done before it."""
        return np.random.default_rng([*seed, int(self.key, 16)])


def find_clips(folder: Path, output: Path, held_out: float, seed: int) -> tuple[list[Clip], list[Dropped]]:
    """The videos in `folder` and under it, and the copies among them."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Name a folder of video clips.")
    names: dict[str, str] = {}
    copies = []
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder).as_posix()
        ours = file.resolve().is_relative_to(output.resolve())
        if ours or "/." in f"/{name}" or file.suffix.lower() not in CONTAINERS or not file.is_file():
            continue
        if (original := names.setdefault(sha256_of(file)[:16], name)) != name:
            copies.append(Dropped(name, f"it is a copy of {original}"))
    if not names:
        raise InputError(f"{folder}: it holds no videos. Name a folder of video clips.")
    apart = validation_keys(list(names), held_out, seed)
    return [Clip(folder / n, n, key, VALIDATION if key in apart else TRAIN) for key, n in names.items()], copies


def validation_keys(keys: list[str], held_out: float, seed: int) -> set[str]:
    if not held_out or len(keys) < _FEWEST_TO_SPLIT:
        return set()
    count = min(max(1, round(held_out * len(keys))), len(keys) - _FEWEST_TO_SPLIT + 1)
    return set(np.random.default_rng(seed).permutation(sorted(keys))[:count].tolist())
