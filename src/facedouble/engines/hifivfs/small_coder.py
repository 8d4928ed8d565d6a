"""The tiny preset's own VAE: linear, and fitted to the training set's aligned faces. The mean face is zero."""

from dataclasses import dataclass
from typing import Self

import torch
from torch.nn import functional

from facedouble.engines.hifivfs.blocks import components, lapping
from facedouble.engines.hifivfs.presets import Settings

_WHITENING = 0.5  # of the way to equal spreads, so that the losses heed fine detail and not only shading
_SPREAD = 0.7  # of the latents, a little under EDM's 1, as light varies more in training than in the faces fitted to


@dataclass(frozen=True)
class SmallCoder:
    mean: torch.Tensor  # 3 × face × face
    laps: torch.Tensor  # from `lapping`
    basis: torch.Tensor  # orthonormal: latent channels × 3 × stride × stride
    units: torch.Tensor  # of each latent channel
    scale = 1.0

    @classmethod
    def fit(cls, faces: torch.Tensor, settings: Settings) -> Self:
        """`faces` are aligned: n × 3 × any size, from −1 to 1."""
        faces = functional.interpolate(faces.float(), settings.face, mode="bilinear", antialias=True)
        mean, laps = faces.mean(dim=0), lapping(faces.shape[-1], settings.stride)
        basis, spreads = components(laps @ (faces - mean) @ laps.T, settings.stride, settings.unet["out_channels"])
        units = spreads**_WHITENING * (spreads ** (2 - 2 * _WHITENING)).mean().sqrt() / _SPREAD
        return cls(mean, laps, basis, units[:, None, None])

    def encode(self, pixels: torch.Tensor) -> torch.Tensor:
        lapped = self.laps @ (pixels - self.mean) @ self.laps.T
        return functional.conv2d(lapped, self.basis, stride=self.basis.shape[-1]) / self.units

    def decode(self, latents: torch.Tensor, frames: int = 1) -> torch.Tensor:
        blocks = torch.einsum("nwyx,wp->npyx", latents * self.units, self.basis.flatten(1))
        return self.mean + self.laps.T @ functional.pixel_shuffle(blocks, self.basis.shape[-1]) @ self.laps
