"""Video reference completion: the identity picture, the start keyframe, the plate and the end keyframe, in that order.

Each is encoded alone. They are joined along time, and the mask is joined along channels, in VACE's own arrangement.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from facedouble.engines.livingswap.presets import TIME_STRIDE, Settings

_LUMA = (0.299, 0.587, 0.114)


@dataclass(frozen=True)
class Reference:
    """One chunk, as squares of uint8 RGB. Videos have 4k + 1 frames."""

    plate: np.ndarray  # frames × size × size × 3
    mask: np.ndarray  # frames × size × size: white on the face
    identity: np.ndarray  # size × size × 3, as are the keyframes
    start: np.ndarray
    end: np.ndarray
    pose: np.ndarray | None = None  # a video, for the inpainting ablation
    draft: np.ndarray | None = None  # a video, for stock weights to start from


@dataclass(frozen=True)
class Condition:
    """Each is batch × channels × latent frames × h × w, or broadcasts to that."""

    control: torch.Tensor  # VACE's inactive latents, reactive latents and mask
    pictures: torch.Tensor  # the single pictures' latents in their own frames, and zero in the plate's
    on_plate: torch.Tensor  # bool: the plate's latent frames

    def around(self, video: torch.Tensor) -> torch.Tensor:
        """The latents of a video, in the plate's place among the pictures."""
        return self.pictures.masked_scatter(self.on_plate, video)

    def within(self, latents: torch.Tensor) -> torch.Tensor:
        return latents[:, :, self.on_plate[0].flatten()]


@dataclass(frozen=True)
class Coder:
    """A VAE, from uint8 frames to the latents that the transformer knows, and back."""

    vae: Any
    device: torch.device

    def pixels(self, frames: np.ndarray) -> torch.Tensor:
        """1 × 3 × frames × h × w, from −1 to 1."""
        return torch.from_numpy(np.ascontiguousarray(frames)).to(self.device).permute(3, 0, 1, 2)[None] / 127.5 - 1

    @torch.no_grad()
    def encode(self, pixels: torch.Tensor) -> torch.Tensor:
        if pixels.shape[2] % TIME_STRIDE != 1:
            raise ValueError(f"The VAE would silently drop the last of {pixels.shape[2]} frames; it takes 4k + 1")
        mean, spread = self._statistics()
        return (self.vae.encode(pixels).latent_dist.mode() - mean) / spread

    @torch.no_grad()
    def decode(self, latents: torch.Tensor) -> np.ndarray:
        """float32 RGB from 0 to 1, frames × h × w × 3."""
        mean, spread = self._statistics()
        pixels = self.vae.decode(latents * spread + mean).sample
        return ((pixels[0].permute(1, 2, 3, 0) + 1) / 2).contiguous().cpu().numpy()

    def _statistics(self) -> torch.Tensor:
        both = [self.vae.config.latents_mean, self.vae.config.latents_std]
        return torch.tensor(both, device=self.device)[..., None, None, None]


def grayscale(pixels: torch.Tensor) -> torch.Tensor:
    """Section G: a keyframe's luminance, in all three channels."""
    return torch.einsum("bcthw,c->bthw", pixels, pixels.new_tensor(_LUMA))[:, None].expand_as(pixels)


def condition_for(reference: Reference, settings: Settings, coder: Coder) -> Condition:
    identity, start, end = (coder.pixels(p[None]) for p in (reference.identity, reference.start, reference.end))
    keyframes = [grayscale(k) if settings.grayscale else k for k in (start, end)] if settings.keyframes else []
    in_front = len(keyframes) if settings.draft_noise else 1  # stock VACE knows pictures only in front of the video
    before = [coder.encode(picture) for picture in [identity] * settings.identity + keyframes[:in_front]]
    after = [coder.encode(picture) for picture in keyframes[in_front:]]

    video = _video_control(reference, settings, coder)
    channels = coder.vae.config.z_dim

    def joined(middle: torch.Tensor) -> torch.Tensor:
        """A picture is all inactive: its reactive latents and its mask are zero."""
        padding = (0, 0, 0, 0, 0, 0, 0, middle.shape[1] - channels)
        front, back = ([functional.pad(picture, padding) for picture in side] for side in (before, after))
        return torch.cat([*front, middle, *back], dim=2)

    on_plate = torch.tensor([False] * len(before) + [True] * video.shape[2] + [False] * len(after), device=coder.device)
    return Condition(joined(video), joined(torch.zeros_like(video[:, :channels])), on_plate.view(1, 1, -1, 1, 1))


def _video_control(reference: Reference, settings: Settings, coder: Coder) -> torch.Tensor:
    plate, mask = coder.pixels(reference.plate), (coder.pixels(reference.mask[..., None]) > 0).float()
    face = plate  # the paper's point: the plate is not masked, so its light and expression are there to be read
    if settings.inpainting:
        face = torch.zeros_like(plate) if reference.pose is None else coder.pixels(reference.pose)
    inactive, reactive = coder.encode(plate * (1 - mask)), coder.encode(face * mask)
    blocks = functional.pixel_unshuffle(mask[0].transpose(0, 1), coder.vae.config.scale_factor_spatial).transpose(0, 1)
    latent_mask = functional.interpolate(blocks[None], inactive.shape[2:], mode="nearest-exact")
    return torch.cat([inactive, reactive, latent_mask], dim=1)
