"""LivingSwap on one chunk: squares in, squares out."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from facedouble.diffusion.backbones import INDEX, Backbone
from facedouble.diffusion.checkpoints import Checkpoint
from facedouble.diffusion.hardware import Machine
from facedouble.engines.livingswap import networks
from facedouble.engines.livingswap.condition import Coder, Reference, condition_for
from facedouble.engines.livingswap.flow import Prompts, Velocity, sample, velocity_of
from facedouble.engines.livingswap.fused import FusedVace, folded
from facedouble.engines.livingswap.kernels import kernels_for
from facedouble.engines.livingswap.presets import NAME, STOCK, Settings
from facedouble.engines.livingswap.prompt import prompts_for
from facedouble.engines.livingswap.sizing import plan_to_run, worth_compiling
from facedouble.errors import FacedoubleError


@dataclass(frozen=True)
class LivingSwap:
    """By diffusers' own pass, for weights that are in training."""

    settings: Settings
    transformer: torch.nn.Module
    coder: Coder
    prompts: Prompts
    dtype: torch.dtype = torch.float32

    def complete(self, reference: Reference, seed: int = 0) -> np.ndarray:
        """The plate with the keyframes' face: float32 RGB from 0 to 1, frames × size × size × 3."""
        condition = condition_for(reference, self.settings, self.coder)
        draft = None if reference.draft is None else self.coder.encode(self.coder.pixels(reference.draft))
        # Drawn on the CPU, so that a seed means the same on every device.
        noise = torch.randn(condition.pictures.shape, generator=torch.Generator().manual_seed(seed))
        latents = sample(self.velocity(condition.control), condition, noise.to(self.coder.device), self.settings, draft)
        if not latents.isfinite().all():
            raise FacedoubleError("The model gave numbers that are not finite. Check its weights, or train it again.")
        return self.coder.decode(latents)

    def velocity(self, control: torch.Tensor) -> Velocity:
        return velocity_of(self.transformer, control.to(self.dtype), self.prompts, self.settings.guidance)


class FusedLivingSwap(LivingSwap):
    """The same, faster, for weights that no longer change. Its first chunk merges any adapter into them."""

    def velocity(self, control: torch.Tensor) -> Velocity:
        return self._fused.velocity(control, self.settings.guidance)

    @functools.cached_property
    def _fused(self) -> FusedVace:
        networks.merge_adapter(self.transformer)
        kernels = kernels_for(self.coder.device, self.dtype)
        compiling = worth_compiling(self.settings, self.transformer, self.coder.device)
        return FusedVace(self.transformer, folded(self.prompts), kernels, compiling)


class Weights:
    """A checkpoint, a copy of stock VACE, or by default the published 1.3B. Opening checks the hardware only."""

    def __init__(self, path: Path | None) -> None:
        self._checkpoint = Checkpoint.open(path, NAME) if path and not (path / INDEX).is_file() else None
        if self._checkpoint:
            self.settings = self._checkpoint.settings_as(Settings)
        else:
            self.settings = replace(STOCK, **networks.backbone_in(path)) if path else STOCK
        self._plan = plan_to_run(self.settings, Machine.here())

    def load(self) -> LivingSwap:
        plan = self._plan
        if self._checkpoint:
            prompts = Prompts(**self._checkpoint.read("prompts"))
            transformer = networks.trained_transformer(self._checkpoint, plan.dtype)
        else:
            prompts = prompts_for(Backbone(str(self.settings.backbone)))
            transformer = networks.first_transformer(self.settings, plan.dtype)
        if not plan.offload:
            transformer.to(plan.device)
        coder = networks.open_coder(self.settings, plan)
        return FusedLivingSwap(self.settings, transformer.eval(), coder, prompts, plan.dtype)
