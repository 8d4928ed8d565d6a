"""What LivingSwap brings to the shared trainer."""

from dataclasses import asdict, replace

import numpy as np
import torch
from diffusers.training_utils import cast_training_params

from facedouble.diffusion.backbones import Backbone
from facedouble.diffusion.checkpoints import Checkpoint, Tensors
from facedouble.diffusion.hardware import Machine
from facedouble.engines.livingswap import networks
from facedouble.engines.livingswap.condition import Reference, condition_for
from facedouble.engines.livingswap.copying_start import hold_the_copy
from facedouble.engines.livingswap.flow import Prompts, flow_loss, noise_level, velocity_of
from facedouble.engines.livingswap.model import LivingSwap
from facedouble.engines.livingswap.presets import GRAYSCALE_SHARE, NAME, PRESETS, TIME_STRIDE, Settings
from facedouble.engines.livingswap.prompt import prompts_for
from facedouble.engines.livingswap.sizing import plan_to_train
from facedouble.errors import InputError
from facedouble.training.footage import Excerpt
from facedouble.training.learner import Choices
from facedouble.training.recipe import Recipe

ABLATIONS = {
    "no-keyframes": {"keyframes": False},
    "no-identity": {"identity": False},
    "inpainting": {"inpainting": True},
}
_SIZE_STEP = 16  # pixels in one of Wan's patches
_LORA_RATE = 1e-4  # an adapter starts from zero, and would hardly move at the paper's rate


def reference_in(excerpt: Excerpt) -> Reference:
    """Section H's reversed roles: the swap is the plate, and the keyframes and identity come from the real clip."""
    return Reference(
        excerpt.input, excerpt.mask[..., 0], excerpt.portrait, excerpt.truth[0], excerpt.truth[-1], excerpt.pose
    )


class LivingSwapLearner:
    name = NAME
    network: torch.nn.Module

    def __init__(self, choices: Choices) -> None:
        if choices.preset not in PRESETS:
            raise InputError(f"--preset {choices.preset!r}: LivingSwap has no such preset. Use {', '.join(PRESETS)}.")
        self._start = Checkpoint.open(choices.start_from, NAME) if choices.start_from else None
        self._settings = settings = _settings_for(choices, self._start)
        self.settings, self.size, self.frames = asdict(settings), settings.size, settings.frames
        self.keeps_frozen = not settings.adapter_only
        self.recipe = PRESETS[choices.preset].recipe
        if settings.grayscale and self._start:
            self.recipe = replace(self.recipe, steps=round(self.recipe.steps * GRAYSCALE_SHARE))
        if settings.lora:
            self.recipe = replace(self.recipe, learning_rate=max(self.recipe.learning_rate, _LORA_RATE))

    def check(self, recipe: Recipe, machine: Machine, shards: int) -> None:
        self._plan = plan_to_train(self._settings, recipe, machine, shards)

    def load(self, recipe: Recipe, resumed: Checkpoint | None) -> None:
        settings, start = self._settings, resumed or self._start
        dtype = self._plan.dtype if settings.lora else torch.float32
        if start:
            prompts, transformer = Prompts(**start.read("prompts")), networks.trained_transformer(start, dtype)
        else:
            blank = torch.zeros(2, 1, 1, settings.transformer.get("text_dim", 0))
            prompts = prompts_for(Backbone(settings.backbone)) if settings.backbone else Prompts(*blank)
            transformer = networks.first_transformer(settings, dtype)
        if not (start and networks.settings_in(start).lora):
            networks.add_adapter(transformer, settings.lora)
        if not settings.backbone and not settings.lora:
            hold_the_copy(transformer)
        cast_training_params(transformer)
        if recipe.recompute:
            transformer.enable_gradient_checkpointing()
        self.network = transformer.train()
        self.files = {"prompts": {name: prompt.clone() for name, prompt in vars(prompts).items()}}
        coder = networks.open_coder(settings, self._plan)
        self._model = LivingSwap(settings, transformer, coder, prompts, self._plan.dtype)

    def encode(self, excerpt: Excerpt) -> Tensors:
        coder = self._model.coder
        condition = condition_for(reference_in(excerpt), self._settings, coder)
        clean = condition.around(coder.encode(coder.pixels(excerpt.truth)))
        return {"control": condition.control[0], "clean": clean[0], "on_plate": condition.on_plate[0]}

    def losses(self, network: torch.nn.Module, batch: Tensors, generators: list[torch.Generator]) -> Tensors:
        clean = batch["clean"]
        noise = torch.stack([torch.randn(clean.shape[1:], generator=one) for one in generators]).to(clean)
        sigma = noise_level(torch.stack([torch.randn((), generator=one) for one in generators]), self._settings.shift)
        velocity = velocity_of(network, batch["control"], self._model.prompts)
        return {"flow": flow_loss(velocity, clean, noise, sigma.to(clean), batch["on_plate"].bool())}

    def preview(self, excerpt: Excerpt) -> np.ndarray:
        return self._model.complete(reference_in(excerpt))


def _settings_for(choices: Choices, start: Checkpoint | None) -> Settings:
    settings = networks.settings_in(start) if start else PRESETS[choices.preset].settings
    if start and (choices.backbone or (settings.lora and choices.lora not in (0, settings.lora))):
        raise InputError(f"{start.folder}: it has its own backbone and adapter. Leave out --backbone and --lora.")
    if start and start.training.get("preset") != choices.preset:
        raise InputError(f"{start.folder}: it is not of this preset. Pass --preset {start.training.get('preset')}.")
    if choices.backbone:
        settings = replace(settings, **networks.backbone_in(choices.backbone))
    if choices.lora and not settings.lora:
        settings = replace(settings, lora=choices.lora, adapter_only=bool(settings.backbone) and not start)
    for ablation in choices.ablations:
        if ablation not in ABLATIONS:
            raise InputError(f"--ablate {ablation!r}: LivingSwap has no such ablation. Use {', '.join(ABLATIONS)}.")
        settings = replace(settings, **ABLATIONS[ablation])  # type: ignore[arg-type]
    settings = replace(
        settings,
        grayscale=settings.grayscale or choices.grayscale_keyframes,
        size=choices.size or settings.size,
        frames=choices.frames or settings.frames,
    )
    if settings.grayscale and not settings.keyframes:
        raise InputError("--grayscale-keyframes has none to work on in the no-keyframes ablation. Use one of them.")
    if settings.size % _SIZE_STEP or settings.frames % TIME_STRIDE != 1 or settings.frames == 1:
        raise InputError(f"--size must be a multiple of {_SIZE_STEP}, and --frames one of 5, 9, 13 and so on.")
    return settings
