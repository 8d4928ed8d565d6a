"""Euler's method in terms of the predicted clean latents, in which form it is the same for EDM and rectified flow."""

import itertools
from collections.abc import Callable, Iterable

import torch

Denoiser = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # clean latents, from noisy ones and a σ for each


def per_example(values: torch.Tensor, latents: torch.Tensor) -> torch.Tensor:
    """One value an example, shaped to broadcast over its latents."""
    return values.view(-1, *[1] * (latents.ndim - 1))


def euler(denoise: Denoiser, latents: torch.Tensor, levels: Iterable[torch.Tensor]) -> torch.Tensor:
    """From the first noise level to the last, by way of the others. Each level holds a σ for each example."""
    for sigma, following in itertools.pairwise(levels):
        latents = torch.lerp(denoise(latents, sigma), latents, per_example(following / sigma, latents))
    return latents
