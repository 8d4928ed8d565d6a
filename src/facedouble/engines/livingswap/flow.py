"""Rectified flow: the loss and the sampler.

As in diffusers, σ is 1 at pure noise and the velocity points from the clip to the noise. The paper's t is 1 − σ.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from diffusers.schedulers.scheduling_unipc_multistep import UniPCMultistepScheduler

from facedouble.diffusion.euler import Denoiser, euler, per_example
from facedouble.engines.livingswap.condition import Condition
from facedouble.engines.livingswap.presets import Settings

TIMESTEPS = 1000  # the transformer is told σ on this scale

Velocity = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # from noisy latents and a timestep for each


@dataclass(frozen=True)
class Prompts:
    """The text encoder's output for the one fixed prompt and its opposite: 1 × tokens × width."""

    positive: torch.Tensor
    negative: torch.Tensor


def velocity_of(transformer: torch.nn.Module, control: torch.Tensor, prompts: Prompts, guidance: float = 1) -> Velocity:
    def under(prompt: torch.Tensor, latents: torch.Tensor, timestep: torch.Tensor) -> torch.Tensor:
        context = prompt.to(control).expand(len(latents), -1, -1)
        return transformer(latents.to(control), timestep, context, None, control, return_dict=False)[0].float()

    def velocity(latents: torch.Tensor, timestep: torch.Tensor) -> torch.Tensor:
        wanted = under(prompts.positive, latents, timestep)
        return wanted if guidance == 1 else torch.lerp(under(prompts.negative, latents, timestep), wanted, guidance)

    return velocity


def noise_level(normal: torch.Tensor, shift: float) -> torch.Tensor:
    """σ from a standard normal draw: logit-normal, as Wan was trained, and shifted like the sampler's."""
    level = torch.sigmoid(normal)
    return shift * level / (1 + (shift - 1) * level)


def flow_loss(
    velocity: Velocity, clean: torch.Tensor, noise: torch.Tensor, sigma: torch.Tensor, on_plate: torch.Tensor
) -> torch.Tensor:
    """The paper's only loss, over the plate's latent frames: the pictures beside them are given, not made."""
    noisy = torch.lerp(clean, noise, sigma.view(-1, 1, 1, 1, 1))
    error = velocity(noisy, sigma * TIMESTEPS) - (noise - clean)
    return error.square().masked_select(on_plate).mean()


def scheduler_for(settings: Settings) -> UniPCMultistepScheduler:
    """Wan's own."""
    return UniPCMultistepScheduler(
        TIMESTEPS, prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=settings.shift
    )


def noise_levels(settings: Settings) -> list[float]:
    """The sampler's, falling to zero."""
    scheduler = scheduler_for(settings)
    scheduler.set_timesteps(settings.steps)
    return scheduler.sigmas.tolist()


def denoiser_of(velocity: Velocity, pictures: torch.Tensor, on_plate: torch.Tensor) -> Denoiser:
    """The clean latents that a velocity points back to. Those of the pictures are known."""

    def denoise(noisy: torch.Tensor, sigma: torch.Tensor) -> torch.Tensor:
        return torch.where(on_plate, noisy - per_example(sigma, noisy) * velocity(noisy, sigma * TIMESTEPS), pictures)

    return denoise


@torch.no_grad()
def sample(
    velocity: Velocity, condition: Condition, noise: torch.Tensor, settings: Settings, draft: torch.Tensor | None = None
) -> torch.Tensor:
    """The plate's latent frames, from `noise`; or from the latents of a `draft`, under `settings.draft_noise` of it."""
    if settings.levels:
        levels = noise.new_tensor(settings.levels)[:, None]
        return condition.within(euler(denoiser_of(velocity, condition.pictures, condition.on_plate), noise, levels))
    scheduler, latents, first = scheduler_for(settings), noise, 0
    scheduler.set_timesteps(settings.steps, noise.device)
    if draft is not None and settings.draft_noise:
        first = min(int((scheduler.sigmas > settings.draft_noise).sum()), settings.steps - 1)
        scheduler.set_begin_index(first)
        latents = scheduler.add_noise(condition.around(draft), noise, scheduler.timesteps[first, None])  # type: ignore[arg-type]
    for timestep in scheduler.timesteps[first:]:
        step = velocity(latents, timestep[None])
        if not settings.draft_noise:  # the pictures took no loss, so they are held on the path that training showed
            step = torch.where(condition.on_plate, step, noise - condition.pictures)
        latents = scheduler.step(step, timestep, latents, return_dict=False)[0]
    return condition.within(latents)
