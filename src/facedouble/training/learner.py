"""What the trainer asks of a model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import torch

from facedouble.diffusion.checkpoints import Checkpoint, Tensors
from facedouble.diffusion.hardware import Machine
from facedouble.diffusion.recipe import Recipe
from facedouble.errors import InputError
from facedouble.training.footage import Excerpt, Footage

T = TypeVar("T")


@dataclass(frozen=True)
class Choices:
    """The user's choices about the model itself. The preset gives whatever is left out."""

    preset: str
    start_from: Path | None = None
    backbone: Path | None = None
    lora: int = 0
    ablations: tuple[str, ...] = ()
    grayscale_keyframes: bool = False
    size: int | None = None
    frames: int | None = None
    distil: bool = False  # `start_from` is the teacher

    def preset_in(self, presets: Mapping[str, T], model: str) -> T:
        if self.preset not in presets:
            raise InputError(f"--preset {self.preset!r}: {model} has no such preset. Use {', '.join(presets)}.")
        return presets[self.preset]

    def start(self, model: str) -> Checkpoint | None:
        if not self.start_from:
            return None
        start = Checkpoint.open(self.start_from, model)
        if start.training.get("preset") != self.preset:
            raise InputError(f"{start.folder}: it is not of this preset. Pass --preset {start.training.get('preset')}.")
        if start.settings.get("levels"):
            raise InputError(f"{start.folder}: it is a distilled student. Start from its teacher.")
        return start

    def changes(self, ablations: Mapping[str, Mapping[str, Any]], model: str) -> dict[str, Any]:
        """To a model's settings: the size, the frames, and those of the chosen `ablations`."""
        changes = {name: value for name, value in (("size", self.size), ("frames", self.frames)) if value}
        for name in self.ablations:
            if name not in ablations:
                raise InputError(f"--ablate {name!r}: {model} has no such ablation. Use {', '.join(ablations)}.")
            changes.update(ablations[name])
        return changes


class Learner(Protocol):
    """Made from `Choices` at no cost; then `check`, then `load`."""

    name: str
    settings: dict[str, Any]  # for the checkpoint
    recipe: Recipe  # the preset's
    size: int  # of an excerpt
    frames: int
    keeps_frozen: bool  # whether a checkpoint holds the frozen weights too
    network: torch.nn.Module  # once loaded; the parameters that need gradients are trained
    files: dict[str, Tensors]  # once loaded; whatever else each checkpoint must hold

    def check(self, recipe: Recipe, machine: Machine, shards: int) -> None:
        """Raises `InputError` if the machine can't train it."""

    def load(self, recipe: Recipe, resumed: Checkpoint | None, footage: Iterable[Footage]) -> None:
        """`footage` is the training samples in a random order, each read only if it is asked for."""

    def encode(self, excerpt: Excerpt) -> Tensors:
        """One example, with nothing random in it, since it is cached."""

    def losses(self, network: torch.nn.Module, batch: Tensors, generators: list[torch.Generator], step: int) -> Tensors:
        """Named means over the batch, to be summed. All that is random in an example comes from its own generator."""

    def preview(self, excerpt: Excerpt) -> np.ndarray:
        """What the model makes of the excerpt now: RGB from 0 to 1, frames × size × size × 3."""
