"""SVD's UNet, turned from image-to-video into inpainting. Its parameters keep their published names."""

from pathlib import Path
from typing import Any

import torch
from diffusers.models.attention import TemporalBasicTransformerBlock
from diffusers.models.attention_processor import AttnProcessor2_0
from diffusers.models.autoencoders import AutoencoderKLTemporalDecoder
from diffusers.models.unets.unet_spatio_temporal_condition import UNetSpatioTemporalConditionModel as UNet
from torch import nn

from facedouble.diffusion.backbones import Backbone, config_in, load_part
from facedouble.engines.hifivfs.presets import Settings

ADDED_TIME = (6.0, 127.0, 0.02)  # SVD's frame rate, motion and noise augmentation, held at its pipeline's defaults


class _WidenedInput(nn.Conv2d):
    """`conv_in` with a channel for the mask. Channels after that are f_low, and are added to the result."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return super().forward(input[:, : self.in_channels]) + input[:, self.in_channels :]


class _SharedContext(AttnProcessor2_0):
    """Attention from all of a clip's spots to one copy of its tokens."""

    def __call__(self, attn: Any, hidden_states: torch.Tensor, encoder_hidden_states: Any = None, **_: Any) -> Any:  # type: ignore[override]
        queries = hidden_states.reshape(len(encoder_hidden_states), -1, hidden_states.shape[-1])
        return super().__call__(attn, queries, encoder_hidden_states).view_as(hidden_states)


def _one_context_a_clip(_: nn.Module, args: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """diffusers repeats the temporal context for every spot, and would project all 49 tokens again for each."""
    return args, options | {"encoder_hidden_states": options["encoder_hidden_states"][:: args[0].shape[1]]}


@torch.no_grad()
def widen(unet: UNet) -> UNet:
    """In place. The mask's weights are zero, so it gives what it gave before."""
    stock = unet.conv_in
    unet.conv_in = _WidenedInput(stock.in_channels + 1, stock.out_channels, 3, padding=1)
    unet.conv_in.weight = nn.Parameter(nn.functional.pad(stock.weight, (0, 0, 0, 0, 0, 1)))
    unet.conv_in.bias = stock.bias
    for block in unet.modules():
        if isinstance(block, TemporalBasicTransformerBlock):
            block.attn2.set_processor(_SharedContext())  # type: ignore[union-attr, arg-type]
            block.register_forward_pre_hook(_one_context_a_clip, with_kwargs=True)
    return unet


def stock_unet(settings: Settings) -> UNet:
    """As it is before any training."""
    if settings.backbone:
        return load_part(UNet, Backbone(settings.backbone).part("unet"), torch_dtype=torch.float32)
    return UNet(**settings.unet)


def backbone_in(folder: Path) -> dict[str, Any]:
    """The fields of `Settings` that describe the user's own copy of SVD."""
    unet = config_in(folder, "unet", UNet, "SVD")
    halvings = len(config_in(folder, "vae", AutoencoderKLTemporalDecoder, "SVD")["block_out_channels"]) - 1
    return {"unet": unet, "stride": 2**halvings, "backbone": str(folder.resolve())}
