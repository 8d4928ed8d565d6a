"""What a model of given settings will ask of the hardware, worked out without any weights."""

from typing import Any

import torch
from diffusers.models.transformers.transformer_wan_vace import WanVACETransformer3DModel

from facedouble.diffusion.hardware import Demand, Machine, Plan, check_host_memory, plan_inference, plan_training
from facedouble.diffusion.recipe import Recipe
from facedouble.engines.livingswap.networks import add_adapter, unfilled
from facedouble.engines.livingswap.presets import TIME_STRIDE, Settings

_PICTURES = 3  # the identity picture and two keyframes
_STREAMS = 24  # copies of the token stream that are alive in one block, counting those in fp32 twice
_VAE_MAPS = 96 * 60  # full-size feature maps that Wan's decoder holds: 96 channels of some 60 frames, in all its layers
_TEXT_ENCODER_BYTES = 680  # times its width squared: UMT5-XXL is 4,096 wide, and 11.4 GB in bf16
# Of one chunk. That is some 20 s on an H100, of which compiling should save a few, for a first cost of about a minute.
_FLOPS_WORTH_COMPILING = 1e16


def plan_to_run(settings: Settings, machine: Machine) -> Plan:
    transformer = unfilled(settings)
    plan = plan_inference(demand_of(settings, transformer), machine)
    if settings.draft_noise:
        _check_text_encoder(transformer, machine)
    return plan


def plan_to_train(settings: Settings, recipe: Recipe, machine: Machine, shards: int) -> Plan:
    transformer = unfilled(settings)
    with torch.device("meta"):
        add_adapter(transformer, settings.lora)
    trained = transformer.num_parameters(only_trainable=True)
    per_block = transformer.proj_out.in_features if recipe.recompute else _block_activations(transformer)
    kept = recipe.at_once * _blocks(transformer) * _tokens(settings, transformer) * per_block
    demand = demand_of(settings, transformer)
    teacher = demand.parameters if settings.levels else 0  # whole on every card
    plan = plan_training(demand, machine, trained, kept + teacher, shards)
    _check_text_encoder(transformer, machine)
    return plan


def worth_compiling(settings: Settings, transformer: Any, device: torch.device) -> bool:
    """The settings decide, not the clip's length, so that every part of a job runs the same code."""
    return device.type == "cuda" and settings.steps * demand_of(settings, transformer).flops > _FLOPS_WORTH_COMPILING


def demand_of(settings: Settings, transformer: WanVACETransformer3DModel) -> Demand:
    tokens, width = _tokens(settings, transformer), transformer.proj_out.in_features
    parameters = transformer.num_parameters()
    hints = len(transformer.vace_blocks) * width
    return Demand(
        name=f"LivingSwap with {parameters / 1e9:.3g} billion parameters",
        parameters=parameters,
        activations=tokens * (_block_activations(transformer) + hints),
        vae_activations=_VAE_MAPS * settings.size**2 if settings.backbone else 0,
        flops=tokens * (2 * parameters + 4 * _blocks(transformer) * tokens * width),
    )


def _check_text_encoder(transformer: WanVACETransformer3DModel, machine: Machine) -> None:
    check_host_memory("Wan's text encoder", _TEXT_ENCODER_BYTES * transformer.config["text_dim"] ** 2, machine)


def _tokens(settings: Settings, transformer: WanVACETransformer3DModel) -> int:
    config = transformer.config
    block_pixels = config["vace_in_channels"] - 2 * config["in_channels"]  # the mask has a channel for each
    latent_frames = settings.frames // TIME_STRIDE + 1 + _PICTURES
    return latent_frames * settings.size**2 // (block_pixels * config["patch_size"][1] ** 2)


def _blocks(transformer: WanVACETransformer3DModel) -> int:
    return len(transformer.blocks) + len(transformer.vace_blocks)


def _block_activations(transformer: WanVACETransformer3DModel) -> int:
    return _STREAMS * transformer.proj_out.in_features + 2 * transformer.config["ffn_dim"]
