"""The waves of a block cosine transform, as in JPEG. The tiny presets use them for a VAE that needs no training."""

import functools
import math
from collections.abc import Iterable, Sequence

import torch


def cosine_basis(waves: Iterable[Sequence[int]], lengths: Sequence[int]) -> torch.Tensor:
    """Orthonormal blocks with sides of `lengths`: one for each wave, which gives a frequency along every side."""
    outer = functools.partial(torch.tensordot, dims=0)
    return torch.stack([functools.reduce(outer, map(_cosine, frequencies, lengths)) for frequencies in waves])


def _cosine(frequency: int, length: int) -> torch.Tensor:
    wave = torch.cos(math.pi * frequency * (torch.arange(length) + 0.5) / length)
    return torch.nn.functional.normalize(wave, dim=0)
