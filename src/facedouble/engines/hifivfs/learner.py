"""What HiFiVFS brings to the shared trainer."""

import functools
import itertools
from collections.abc import Iterable
from dataclasses import asdict, replace

import numpy as np
import torch

from facedouble.diffusion.checkpoints import Checkpoint, Tensors
from facedouble.diffusion.hardware import Machine
from facedouble.diffusion.recipe import Recipe
from facedouble.engines.hifivfs.attributes import recompute_blocks
from facedouble.engines.hifivfs.coders import open_coder, surround_of
from facedouble.engines.hifivfs.edm import noise_levels
from facedouble.engines.hifivfs.identities import first_identities
from facedouble.engines.hifivfs.model import HiFiVFS, coder_in, recogniser_in
from facedouble.engines.hifivfs.networks import Networks, first_networks, trained_networks
from facedouble.engines.hifivfs.objective import Draws, Objective
from facedouble.engines.hifivfs.presets import NAME, PRESETS, Settings
from facedouble.engines.hifivfs.recognition import Identity
from facedouble.engines.hifivfs.sizing import plan_to_train
from facedouble.engines.hifivfs.unet import backbone_in
from facedouble.errors import InputError
from facedouble.training import distillation
from facedouble.training.footage import Excerpt, Footage
from facedouble.training.learner import Choices

ABLATIONS = {  # table 4's w/o-latent, ID+, w/o-adv and w/o-f_did
    "no-latent": {"latent_attributes": False},
    "id-plus": {"triplet": False},
    "no-adversarial": {"adversarial": False},
    "no-detailed-identity": {"detailed_identity": False},
}
_SIZE_STEP = 16  # pixels, as for data sets


class HiFiVFSLearner:
    name = NAME
    keeps_frozen = True
    network: torch.nn.Module

    def __init__(self, choices: Choices) -> None:
        preset, self._start = choices.preset_in(PRESETS, "HiFiVFS"), choices.start(NAME)
        self._taught = settings = _settings_for(choices, self._start)
        self.recipe = preset.recipe
        if choices.distil:
            levels = distillation.student_levels(self._teacher_levels)
            settings = replace(settings, levels=levels, steps=distillation.STEPS, guidance=1.0)
            self.recipe = distillation.student_recipe(self.recipe)
        self._settings, self.settings = settings, asdict(settings)
        self.size, self.frames = settings.size, settings.frames

    @functools.cached_property
    def _teacher_levels(self) -> list[float]:
        return noise_levels(replace(self._taught, steps=max(self._taught.steps, distillation.LEAST_TEACHER_STEPS)))

    def check(self, recipe: Recipe, machine: Machine, shards: int) -> None:
        if shards > 1:
            raise InputError("HiFiVFS can't be sharded with FSDP. Launch it with plain data parallelism.")
        self._device = plan_to_train(self._settings, recipe, machine).device

    def load(self, recipe: Recipe, resumed: Checkpoint | None, footage: Iterable[Footage]) -> None:
        settings, device = self._settings, self._device
        if start := resumed or self._start:
            recogniser, coder = recogniser_in(start, device), coder_in(start)
            self._strangers = start.read("recogniser", ["strangers"])["strangers"]
            networks = trained_networks(start, recogniser.channels, recogniser.width, learning=not settings.levels)
        else:
            recogniser, self._strangers, coder = first_identities(settings, footage, device)
            networks = first_networks(settings, recogniser.channels, recogniser.width)
        if settings.levels and self._start:
            self._teacher = trained_networks(self._start, recogniser.channels, recogniser.width).to(device).eval()
            networks.encoder.requires_grad_(False)
        if recipe.recompute:
            networks.unet.enable_gradient_checkpointing()
            for part in (networks.encoder, *([] if settings.levels else [networks.decoder])):
                recompute_blocks(part)
        self.network = networks.train()
        file = torch.frombuffer(bytearray(recogniser.file), dtype=torch.uint8)
        self.files = {"recogniser": {"onnx": file, "strangers": self._strangers}} | ({"coder": coder} if coder else {})
        self._model = HiFiVFS(settings, networks, open_coder(settings, device, coder), recogniser, device)

    def encode(self, excerpt: Excerpt) -> Tensors:
        """The paper learns from the real clip alone. A student learns on swaps, as it will be asked for them."""
        model, framing = self._model, self._model.framing(excerpt.pose)
        truth = framing.pixels(excerpt.truth)
        identity = model.identity_in(excerpt.portrait, excerpt.portrait_pose)
        example = {
            "clean": model.coder.encode(truth),
            "surround": surround_of(truth, framing.hole(excerpt.mask[..., 0]), model.coder),
            "alignment": framing.alignment,
            "detail": identity.detail[0],
            "embedding": identity.embedding[0],
        }
        if self._settings.levels:
            return example | {"plate": model.attribute_input(framing.pixels(excerpt.input))}
        if self._settings.paired:
            example["swap"] = model.attribute_input(framing.pixels(excerpt.input))
        if not self._settings.latent_attributes:
            example["plate"] = truth
        return example

    def losses(self, network: torch.nn.Module, batch: Tensors, generators: list[torch.Generator], step: int) -> Tensors:
        model = self._model
        draws = Draws.of(batch["clean"], generators, self._strangers, self._settings, step)
        if self._settings.levels:
            return network(lambda student: {"distillation": self._distil(student, batch, draws, generators)})
        objective = Objective(self._settings, model.coder, model.recogniser)
        return network(lambda networks: objective.terms(networks, batch, draws))

    def _distil(
        self, student: Networks, batch: Tensors, draws: Draws, generators: list[torch.Generator]
    ) -> torch.Tensor:
        identity, plate, surround = Identity(batch["detail"], batch["embedding"]), batch["plate"], batch["surround"]
        with torch.no_grad():
            low = student.encoder.low(plate.flatten(0, 1)).unflatten(0, plate.shape[:2])
            teacher = self._teacher.denoiser(surround, low, self._teacher.tokens(identity), self._taught.guidance)
        denoise = student.denoiser(surround, low, student.tokens(identity))
        noised = functools.partial(draws.noised, batch["clean"])
        return distillation.distillation_errors(denoise, teacher, noised, self._teacher_levels, generators).mean()

    def preview(self, excerpt: Excerpt) -> np.ndarray:
        """The swapped clip, given the real person's face back."""
        identity = self._model.identity_in(excerpt.portrait, excerpt.portrait_pose)
        squares = zip(excerpt.input, excerpt.mask[..., 0], excerpt.pose, strict=True)
        return np.stack(list(self._model.swap(squares, identity)))


def _settings_for(choices: Choices, start: Checkpoint | None) -> Settings:
    if choices.lora or choices.grayscale_keyframes:
        raise InputError("--lora and --grayscale-keyframes are for LivingSwap only. Leave them out.")
    if start and (choices.backbone or choices.ablations):
        raise InputError(f"{start.folder}: it has its own networks. Leave out --backbone and --ablate.")
    # A trained attribute encoder needs no second warm-up.
    settings = replace(start.settings_as(Settings), warm_up=0) if start else PRESETS[choices.preset].settings
    if choices.backbone:
        settings = replace(settings, face=None, **backbone_in(choices.backbone))
    settings = replace(settings, **choices.changes(ABLATIONS, "HiFiVFS"))
    halvings = sum(a != b for a, b in itertools.pairwise(settings.attribute_widths))
    # The attribute decoder must get back to the size that it was given; an aligned face has a size of its own.
    step = _SIZE_STEP if settings.face else settings.stride * 2 ** max(halvings, 1)
    if settings.size % step or settings.frames < 2:
        raise InputError(f"--size must be a multiple of {step}, and --frames 2 or more.")
    return settings
