"""EDM as SVD has it: a data spread of 1, and the network's output is a velocity (section 3)."""

from collections.abc import Callable

import torch
from diffusers.schedulers.scheduling_edm_euler import EDMEulerScheduler

from facedouble.diffusion.euler import Denoiser, per_example
from facedouble.engines.hifivfs.presets import Settings

Network = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # F, from scaled latents and c_noise
Guesser = Callable[[torch.Tensor, torch.Tensor], tuple[torch.Tensor, ...]]  # from the same, a mean and two spreads


def preconditioned(network: Network) -> Denoiser:
    """Equation 1."""

    def denoise(noisy: torch.Tensor, sigma: torch.Tensor) -> torch.Tensor:
        c_in = per_example((sigma**2 + 1).rsqrt(), noisy)
        c_skip, c_out, c_noise = c_in**2, -per_example(sigma, noisy) * c_in, sigma.log() / 4
        return c_skip * noisy + c_out * network(c_in * noisy, c_noise).float()

    return denoise


def about_a_mean(network: Guesser) -> Denoiser:
    """The tiny preset's equation 1: the same c_skip, about a learnt mean and with a learnt spread in place of 0 and 1.

    One spread is of what all of a clip's frames share, and the other of what each has alone.
    """

    def denoise(noisy: torch.Tensor, sigma: torch.Tensor) -> torch.Tensor:
        noise = per_example(sigma**2, noisy)
        mean, shared, own = network(noisy * (noise + 1).rsqrt(), sigma.log() / 4)
        common, together = (noisy - mean).mean(dim=1, keepdim=True), noisy.shape[1] * shared**2 + own**2
        return mean + together / (together + noise) * common + own**2 / (own**2 + noise) * (noisy - mean - common)

    return denoise


def denoising_loss(denoised: torch.Tensor, clean: torch.Tensor, sigma: torch.Tensor) -> torch.Tensor:
    """Equation 2, with EDM's weight of 1 / c_out²."""
    return (per_example(1 + sigma**-2, clean) * (denoised - clean).square()).mean()


def guided(wanted: Denoiser, blank: Denoiser, guidance: float) -> Denoiser:
    """Classifier-free guidance."""
    if guidance == 1:
        return wanted
    return lambda noisy, sigma: torch.lerp(blank(noisy, sigma), wanted(noisy, sigma), guidance)


def noise_levels(settings: Settings) -> list[float]:
    """The sampler's, falling to zero."""
    if settings.levels:
        return settings.levels
    scheduler = EDMEulerScheduler(sigma_max=settings.sigma_range[0], sigma_min=settings.sigma_range[1])
    scheduler.set_timesteps(settings.steps)
    return scheduler.sigmas.tolist()
