"""Splits a surface map into four octaves of log colour, and measures the picture's own contrast and colour on them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from facedouble.engines.mesh.planes import SIZE
from facedouble.surface import maps
from facedouble.surface.regions import regions

OCTAVES = 4
LUMA = torch.tensor(maps.LUMA)[None, :, None, None]
_TAPS = torch.tensor([1.0, 3.0, 3.0, 1.0]) / 8


def as_map(array: np.ndarray) -> Tensor:
    return torch.tensor(array, dtype=torch.float32)[None, None]


_parts = regions(SIZE)
# Teeth and eyeballs are left out of the octaves, where they would leave a halo on the lips and lids.
SOLID = as_map(maps.ramp(_parts.inward, 0.0, 0.08) * (1 - _parts.eyes) * maps.ramp(_parts.from_mouth, 0.0, 0.04))
# Where contrast is measured: no expression brings anything new into it.
STEADY = as_map(
    maps.ramp(_parts.inward, 0.15, 0.35)
    * maps.ramp(_parts.from_eyes, 0.02, 0.07)
    * maps.ramp(_parts.from_mouth, 0.05, 0.15)
)
SKIN = as_map(maps.blur(_parts.skin, 0.02))


def halve(x: Tensor) -> Tensor:
    channels = int(x.shape[1])
    return functional.conv2d(x, torch.outer(_TAPS, _TAPS).expand(channels, 1, 4, 4), None, 2, 1, groups=channels)


def smoothed(x: Tensor) -> Tensor:
    channels, taps = int(x.shape[1]), torch.tensor([0.25, 0.5, 0.25])
    return functional.conv2d(x, torch.outer(taps, taps).expand(channels, 1, 3, 3), None, 1, 1, groups=channels)


def enlarged(x: Tensor, times: int = 1) -> Tensor:
    """Doubled so many times."""
    return functional.interpolate(x, scale_factor=2**times, mode="bilinear") if times else x


def pooled(x: Tensor, times: int = 1) -> Tensor:
    """Halved so many times, by plain averaging."""
    return functional.avg_pool2d(x, 2**times) if times else x


def grey(x: Tensor) -> Tensor:
    return (x * LUMA).sum(1, keepdim=True)


def mean(x: Tensor, weight: Tensor) -> Tensor:
    return (x * weight).mean((2, 3), keepdim=True) / (weight.mean((2, 3), keepdim=True) + 1e-4)


def merged(octaves: list[Tensor]) -> Tensor:
    """The sum of octaves, finest first, at the finest one's size."""
    total = octaves[-1]
    for octave in octaves[-2::-1]:
        total = enlarged(total) + octave
    return total


def envelopes(greys: list[Tensor]) -> Tensor:
    """How strong each of the three finer octaves is within about 0.2 eye distances: n × 3 × 16 × 16."""
    return halve(torch.cat([pooled(one.abs(), 2 - index) for index, one in enumerate(greys[:3])], 1))


class Split(NamedTuple):
    """A surface map in octaves, finest first."""

    filled: Tensor  # the map, with smooth skin wherever it had no weight
    light: Tensor  # the log brightness that is broader than all octaves
    greys: list[Tensor]
    stains: list[Tensor]  # the second and third octaves' colour that `slope` does not explain
    slope: Tensor  # the change of log colour that goes with a unit of log brightness on bare skin
    contrasts: list[Tensor]  # the usual size of each of `greys`
    stain: Tensor  # and that of `stains`
    skin_hue: Tensor  # of the bare skin near each spot, at 16 texels
    skin_level: Tensor  # and its log brightness


def split(log: Tensor, weight: Tensor) -> Split:
    sums = [torch.cat([log * weight, weight], 1)]
    for _ in range(OCTAVES):
        sums.append(halve(sums[-1]))
    overall = mean(sums[-1][:, :3] / (sums[-1][:, 3:] + 1e-6), sums[-1][:, 3:])
    levels, octaves = [(sums[-1][:, :3] + 1e-3 * overall) / (sums[-1][:, 3:] + 1e-3)], []
    for each in sums[-2::-1]:
        level, share = enlarged(levels[0]), each[:, 3:]
        octaves.insert(0, (each[:, :3] - level * share) / share.clamp(min=0.5))
        levels.insert(0, level + octaves[0])
    steady = [sums[index][:, 3:] * pooled(STEADY, index) for index in range(OCTAVES)]
    greys = [grey(octave) for octave in octaves]
    # Through the square root, so that the edge of one hard shadow counts for little.
    contrasts = [2 * mean(one.abs().sqrt(), w).square() + 1e-3 for one, w in zip(greys, steady, strict=True)]

    # Brows and beards are darker and greyer than skin, and would turn every new shadow grey.
    skin = steady[2] * pooled(SKIN, 2) ** 3 * (1 + (greys[2] + enlarged(greys[3])) / 0.4).clamp(0.02, 1)
    slope = mean(octaves[2] * greys[2], skin) + 1e-5
    slope = slope / grey(slope)
    stains = [octave - slope * one for octave, one in zip(octaves[1:3], greys[1:3], strict=True)]
    stain = 1.5 * mean(stains[1].abs(), steady[2]).mean(1, keepdim=True)
    bare = steady[1] * pooled(SKIN) ** 3 * (1 + merged(greys[1:]) / 0.3).clamp(0.02, 1)
    near = halve(halve(halve(torch.cat([levels[1] * bare, bare], 1))))
    colour = enlarged((near[:, :3] + 0.01 * mean(levels[1], bare)) / (near[:, 3:] + 0.01))
    near = smoothed(
        halve(halve(torch.cat([grey(levels[1]), torch.ones_like(bare)], 1) * sums[1][:, 3:] * pooled(SKIN)))
    )
    level = (near[:, :1] + 0.01 * enlarged(grey(levels[-1]))) / (near[:, 1:] + 0.01)
    return Split(levels[0], grey(levels[-1]), greys, stains, slope, contrasts, stain, colour - grey(colour), level)
