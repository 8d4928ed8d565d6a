"""What the trainer asks of a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from facedouble.diffusion.checkpoints import Checkpoint, Tensors
from facedouble.diffusion.hardware import Machine
from facedouble.training.footage import Excerpt
from facedouble.training.recipe import Recipe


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

    def load(self, recipe: Recipe, resumed: Checkpoint | None) -> None: ...

    def encode(self, excerpt: Excerpt) -> Tensors:
        """One example, with nothing random in it, since it is cached."""

    def losses(self, network: torch.nn.Module, batch: Tensors, generators: list[torch.Generator]) -> Tensors:
        """Named means over the batch, to be summed. All that is random in an example comes from its own generator."""

    def preview(self, excerpt: Excerpt) -> np.ndarray:
        """What the model makes of the excerpt now: RGB from 0 to 1, frames × size × size × 3."""
