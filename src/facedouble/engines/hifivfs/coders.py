"""From pixels to the latents that the UNet knows, and back. Decoding keeps gradients, for the identity losses."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from diffusers.models.autoencoders import AutoencoderKLTemporalDecoder
from torch.nn import functional

from facedouble.diffusion.backbones import Backbone, load_part
from facedouble.diffusion.checkpoints import Tensors
from facedouble.diffusion.cosines import cosine_basis
from facedouble.engines.hifivfs.presets import Settings
from facedouble.engines.hifivfs.small_coder import SmallCoder

# The waves that `BlockCoder` keeps, by their frequency over colour, rows and columns.
_WAVES = (
    *((0, y, x) for y in range(6) for x in range(4) if y + x < 6),
    *((colour, y, x) for colour in (1, 2) for y, x in ((0, 0), (1, 0), (0, 1))),
)
_SPREADS = [6.0] + [1.25] * (len(_WAVES) - 1)  # a block's mean brightness varies far more than the rest


class Coder(Protocol):
    """Pixels are frames × 3 × size × size, from −1 to 1."""

    @property
    def scale(self) -> float:
        """What the VAE's own latents were multiplied by."""

    def encode(self, pixels: torch.Tensor) -> torch.Tensor: ...

    def decode(self, latents: torch.Tensor, frames: int = 1) -> torch.Tensor:
        """Each run of `frames` is one clip."""


@dataclass(frozen=True)
class SvdCoder:
    vae: Any

    @property
    def scale(self) -> float:
        return self.vae.config.scaling_factor

    @torch.no_grad()
    def encode(self, pixels: torch.Tensor) -> torch.Tensor:
        return torch.cat([self.vae.encode(frame).latent_dist.mode() for frame in pixels.split(1)]) * self.scale

    def decode(self, latents: torch.Tensor, frames: int = 1) -> torch.Tensor:
        return self.vae.decode(latents / self.scale, frames).sample


class BlockCoder:
    """A block cosine transform of each frame, for the tiny checkpoints that hold no VAE of their own."""

    scale = 1.0

    def __init__(self, stride: int, device: torch.device) -> None:
        self._stride, self._basis = stride, cosine_basis(_WAVES, (3, stride, stride)).to(device)
        self._spreads = torch.tensor(_SPREADS, device=device)[:, None, None]

    def encode(self, pixels: torch.Tensor) -> torch.Tensor:
        return functional.conv2d(pixels, self._basis, stride=self._stride) / self._spreads

    def decode(self, latents: torch.Tensor, frames: int = 1) -> torch.Tensor:
        blocks = torch.einsum("nwyx,wp->npyx", latents * self._spreads, self._basis.flatten(1))
        return functional.pixel_shuffle(blocks, self._stride)


def open_coder(settings: Settings, device: torch.device, fitted: Tensors) -> Coder:
    """`fitted` is the tiny preset's own VAE."""
    if settings.face:
        return SmallCoder(**{name: tensor.to(device) for name, tensor in fitted.items()})
    if not settings.backbone:
        return BlockCoder(settings.stride, device)
    vae = load_part(AutoencoderKLTemporalDecoder, Backbone(settings.backbone).part("vae"), torch_dtype=torch.float32)
    vae.enable_gradient_checkpointing()
    return SvdCoder(vae.requires_grad_(False).to(device))


def pixels_of(frames: np.ndarray, device: torch.device) -> torch.Tensor:
    """From uint8 RGB, frames × size × size × 3."""
    return torch.from_numpy(np.ascontiguousarray(frames)).to(device).permute(0, 3, 1, 2) / 127.5 - 1


def surround_of(pixels: torch.Tensor, hole: torch.Tensor, coder: Coder) -> torch.Tensor:
    """What inpainting is given: the latents of the plate without its face, unscaled as SVD's own are, and the mask."""
    latents = coder.encode(pixels * (1 - hole)) / coder.scale
    return torch.cat([latents, functional.interpolate(hole, latents.shape[2:], mode="area")], dim=1)
