"""The tiny preset's stand-in for Wan's VAE: a block cosine transform, as in JPEG, which needs no training."""

from types import SimpleNamespace

import torch
from diffusers.models.autoencoders.vae import DecoderOutput, DiagonalGaussianDistribution
from diffusers.models.modeling_outputs import AutoencoderKLOutput
from torch.nn import functional

from facedouble.diffusion.cosines import cosine_basis
from facedouble.engines.livingswap.presets import TIME_STRIDE

_BLOCK = TIME_STRIDE  # frames, rows and columns
# The waves that are kept, by their frequency over colour, time, rows and columns. Faces vary most from row to row.
_WAVES = (
    *((0, 0, y, x) for y, x in ((0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (2, 1), (3, 0))),
    *((1, 0, 0, 0), (2, 0, 0, 0), (0, 1, 0, 0), (0, 1, 1, 0)),
)
_SPREADS = [2.0] + [0.5] * (len(_WAVES) - 1)  # a block's mean brightness varies far more than the rest


class CosineCoder(torch.nn.Module):
    """It has the interface of diffusers' AutoencoderKLWan, and like it takes the first frame alone."""

    basis: torch.Tensor
    config = SimpleNamespace(
        z_dim=len(_WAVES), scale_factor_spatial=_BLOCK, latents_mean=[0.0] * len(_WAVES), latents_std=_SPREADS
    )

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("basis", cosine_basis(_WAVES, (3, _BLOCK, _BLOCK, _BLOCK)))

    def encode(self, video: torch.Tensor) -> AutoencoderKLOutput:
        video = torch.cat([video[:, :, :1]] * (_BLOCK - 1) + [video], dim=2)
        latents = functional.conv3d(video, self.basis, stride=_BLOCK)
        return AutoencoderKLOutput(DiagonalGaussianDistribution(torch.cat([latents] * 2, dim=1), deterministic=True))

    def decode(self, latents: torch.Tensor) -> DecoderOutput:
        video = functional.conv_transpose3d(latents, self.basis, stride=_BLOCK)
        first = video[:, :, :_BLOCK].mean(dim=2, keepdim=True)
        return DecoderOutput(torch.cat([first, video[:, :, _BLOCK:]], dim=2).clamp(-1, 1))
