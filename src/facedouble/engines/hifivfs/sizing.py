"""What a model of given settings will ask of the hardware, worked out without any weights."""

from dataclasses import replace

from torch import nn

from facedouble.diffusion.hardware import Demand, Machine, Plan, plan_inference, plan_training
from facedouble.diffusion.recipe import Recipe
from facedouble.engines.hifivfs.networks import unfilled
from facedouble.engines.hifivfs.presets import Settings

DECODED = 8  # frames that the VAE's temporal decoder takes at once
_SFACE = (1024, 128)  # its map's channels and its embedding's width; another recogniser changes little here
_MAPS = 40  # of the UNet's first width are alive in one block, with the skip connections
_KEPT_MAPS = {True: 200, False: 1200}  # of them wait for the backward pass, with gradient checkpointing and without
_VAE_MAPS = 128 * 6  # full-size feature maps that SVD's decoder holds for each frame
_WORKING_SHARE = 0.15  # of the parameters touch each latent, since most lie where the picture is small


def plan_to_run(settings: Settings, machine: Machine) -> Plan:
    demand = _demand(settings, unfilled(settings, *_SFACE, learning=False), DECODED)
    waiting = _spots(settings) * settings.attribute_widths[0] * settings.steps  # f_low, for a window in every stage
    # The weights are small beside the activations, so offloading them would gain little, and they count as those.
    held = demand.parameters + demand.activations + waiting
    return plan_inference(replace(demand, parameters=0, activations=held), machine)


def plan_to_train(settings: Settings, recipe: Recipe, machine: Machine) -> Plan:
    demand = _demand(settings, unfilled(settings, *_SFACE, learning=not settings.levels), 2 * settings.judged_frames)
    kept = recipe.at_once * _KEPT_MAPS[recipe.recompute] * _map(settings)
    teacher = 2 * demand.parameters if settings.levels else 0  # it stays in fp32
    advice = "Take a smaller --size or fewer --frames, or use a larger GPU."
    return plan_training(demand, machine, demand.parameters, kept + teacher, advice=advice)


def _demand(settings: Settings, networks: nn.Module, decoded: int) -> Demand:
    parameters = sum(parameter.numel() for parameter in networks.parameters())
    vae = _VAE_MAPS * decoded * settings.size**2 if settings.backbone else 0
    return Demand(
        name=f"HiFiVFS with {parameters / 1e9:.3g} billion parameters",
        parameters=parameters,
        activations=max(_MAPS * _map(settings), 2 * vae),  # SVD's VAE can't be tiled, and stays in fp32
        vae_activations=0,
        flops=2 * _WORKING_SHARE * parameters * _spots(settings),
    )


def _spots(settings: Settings) -> int:
    return settings.frames * ((settings.face or settings.size) // settings.stride) ** 2


def _map(settings: Settings) -> int:
    return _spots(settings) * settings.unet["block_out_channels"][0]
