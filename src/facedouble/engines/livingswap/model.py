"""LivingSwap on one chunk: squares in, squares out."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from facedouble.diffusion.backbones import INDEX, Backbone
from facedouble.diffusion.checkpoints import Checkpoint
from facedouble.diffusion.hardware import Machine
from facedouble.engines.livingswap import networks
from facedouble.engines.livingswap.condition import Coder, Reference, condition_for
from facedouble.engines.livingswap.flow import Prompts, sample, velocity_of
from facedouble.engines.livingswap.presets import NAME, STOCK, Settings
from facedouble.engines.livingswap.prompt import prompts_for
from facedouble.engines.livingswap.sizing import plan_to_run
from facedouble.errors import FacedoubleError


@dataclass(frozen=True)
class LivingSwap:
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
        velocity = velocity_of(self.transformer, condition.control.to(self.dtype), self.prompts, self.settings.guidance)
        latents = sample(velocity, condition, noise.to(self.coder.device), self.settings, draft)
        if not latents.isfinite().all():
            raise FacedoubleError("The model gave numbers that are not finite. Check its weights, or train it again.")
        return self.coder.decode(latents)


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
        if plan.offload:
            transformer.enable_group_offload(plan.device, num_blocks_per_group=1)
        else:
            transformer.to(plan.device)
        return LivingSwap(
            self.settings, transformer.eval(), networks.open_coder(self.settings, plan), prompts, plan.dtype
        )
