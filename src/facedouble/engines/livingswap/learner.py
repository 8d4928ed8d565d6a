"""What LivingSwap brings to the shared trainer."""

from collections.abc import Iterable
from dataclasses import asdict, replace

import numpy as np
import torch
from diffusers.training_utils import cast_training_params

from facedouble.diffusion.backbones import Backbone
from facedouble.diffusion.checkpoints import Checkpoint, Tensors
from facedouble.diffusion.euler import per_example
from facedouble.diffusion.hardware import Machine
from facedouble.diffusion.recipe import Recipe
from facedouble.engines.livingswap import networks
from facedouble.engines.livingswap.condition import Reference, condition_for
from facedouble.engines.livingswap.copying_start import hold_the_copy
from facedouble.engines.livingswap.flow import Prompts, denoiser_of, flow_loss, noise_level, noise_levels, velocity_of
from facedouble.engines.livingswap.model import LivingSwap
from facedouble.engines.livingswap.presets import GRAYSCALE_SHARE, NAME, PRESETS, TIME_STRIDE, Settings
from facedouble.engines.livingswap.prompt import prompts_for
from facedouble.engines.livingswap.sizing import plan_to_train
from facedouble.errors import InputError
from facedouble.training import distillation
from facedouble.training.footage import Excerpt, Footage
from facedouble.training.learner import Choices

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
        preset, self._start = choices.preset_in(PRESETS, "LivingSwap"), choices.start(NAME)
        self._taught = settings = _settings_for(choices, self._start)
        self.recipe = preset.recipe
        if choices.distil:
            self._levels = noise_levels(replace(settings, steps=max(settings.steps, distillation.LEAST_TEACHER_STEPS)))
            levels = distillation.student_levels(self._levels)
            settings = replace(settings, levels=levels, steps=distillation.STEPS, guidance=1.0)
            self.recipe = distillation.student_recipe(self.recipe)
        self._settings = settings
        self.settings, self.size, self.frames = asdict(settings), settings.size, settings.frames
        self.keeps_frozen = not settings.adapter_only
        if settings.grayscale and self._start and not choices.distil:
            self.recipe = replace(self.recipe, steps=round(self.recipe.steps * GRAYSCALE_SHARE))
        if settings.lora:
            self.recipe = replace(self.recipe, learning_rate=max(self.recipe.learning_rate, _LORA_RATE))

    def check(self, recipe: Recipe, machine: Machine, shards: int) -> None:
        self._plan = plan_to_train(self._settings, recipe, machine, shards)

    def load(self, recipe: Recipe, resumed: Checkpoint | None, footage: Iterable[Footage]) -> None:
        settings, start = self._settings, resumed or self._start
        dtype = self._plan.dtype if settings.lora else torch.float32
        if start:
            prompts, transformer = Prompts(**start.read("prompts")), networks.trained_transformer(start, dtype)
        else:
            blank = torch.zeros(2, 1, 1, settings.transformer.get("text_dim", 0))
            prompts = prompts_for(Backbone(settings.backbone)) if settings.backbone else Prompts(*blank)
            transformer = networks.first_transformer(settings, dtype)
        if not (start and start.settings_as(Settings).lora):
            networks.add_adapter(transformer, settings.lora)
        if not settings.backbone and not settings.lora:
            hold_the_copy(transformer)
        if settings.levels and self._start:
            self._teacher = networks.trained_transformer(self._start, self._plan.dtype).to(self._plan.device).eval()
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

    def losses(self, network: torch.nn.Module, batch: Tensors, generators: list[torch.Generator], step: int) -> Tensors:
        clean = batch["clean"]
        noise = torch.stack([torch.randn(clean.shape[1:], generator=one) for one in generators]).to(clean)
        if self._settings.levels:
            return {"distillation": self._distil(network, batch, noise, generators)}
        sigma = noise_level(torch.stack([torch.randn((), generator=one) for one in generators]), self._settings.shift)
        velocity = velocity_of(network, batch["control"], self._model.prompts)
        return {"flow": flow_loss(velocity, clean, noise, sigma.to(clean), batch["on_plate"].bool())}

    def _distil(
        self, student: torch.nn.Module, batch: Tensors, noise: torch.Tensor, generators: list[torch.Generator]
    ) -> torch.Tensor:
        control, clean, on_plate, prompts = (
            batch["control"],
            batch["clean"],
            batch["on_plate"].bool(),
            self._model.prompts,
        )
        guided = velocity_of(self._teacher, control.to(self._plan.dtype), prompts, self._taught.guidance)
        errors = distillation.distillation_errors(
            denoiser_of(velocity_of(student, control, prompts), clean, on_plate),
            denoiser_of(guided, clean, on_plate),
            lambda sigma: torch.lerp(clean, noise, per_example(sigma.to(clean), clean)),
            self._levels,
            generators,
        )
        return errors.masked_select(on_plate).mean()

    def preview(self, excerpt: Excerpt) -> np.ndarray:
        return self._model.complete(reference_in(excerpt))


def _settings_for(choices: Choices, start: Checkpoint | None) -> Settings:
    settings = start.settings_as(Settings) if start else PRESETS[choices.preset].settings
    if start and (choices.backbone or (settings.lora and choices.lora not in (0, settings.lora))):
        raise InputError(f"{start.folder}: it has its own backbone and adapter. Leave out --backbone and --lora.")
    if choices.backbone:
        settings = replace(settings, **networks.backbone_in(choices.backbone))
    if choices.lora and not settings.lora:
        settings = replace(settings, lora=choices.lora, adapter_only=bool(settings.backbone) and not start)
    grayscale = settings.grayscale or choices.grayscale_keyframes
    settings = replace(settings, grayscale=grayscale, **choices.changes(ABLATIONS, "LivingSwap"))
    if settings.grayscale and not settings.keyframes:
        raise InputError("--grayscale-keyframes has none to work on in the no-keyframes ablation. Use one of them.")
    if settings.size % _SIZE_STEP or settings.frames % TIME_STRIDE != 1 or settings.frames == 1:
        raise InputError(f"--size must be a multiple of {_SIZE_STEP}, and --frames one of 5, 9, 13 and so on.")
    return settings
