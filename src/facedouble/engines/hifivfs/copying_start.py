"""First weights for a UNet that has no backbone: it starts by returning the frames that f_low describes.

SVD can already draw. From random weights, a small model would spend all of its minutes learning to copy its condition.
Every branch starts at zero, so every change to the plate is learnt.
"""

from typing import Any

import torch
from torch import nn


@torch.no_grad()
def start_by_copying(unet: Any, injection: nn.Conv2d, reader: torch.Tensor, sigma: float) -> None:
    """Makes F = scaled latents / σ − plate, which is right at the sampler's last `sigma` if the truth is the plate.

    `reader` (latent channels × features) takes f_low back to latents. They cross by the outermost skip connection.
    """
    count, width, last = len(reader), unet.conv_in.out_channels, unet.up_blocks[-1]
    block = last.resnets[-1]
    layers = [block.spatial_res_block.conv2, block.temporal_res_block.conv2, last.attentions[-1].proj_out]
    for layer in (*layers, block.spatial_res_block.conv_shortcut, unet.conv_out):
        nn.init.zeros_(layer.weight)
        nn.init.zeros_(layer.bias)
    unet.conv_in.weight[:count], unet.conv_in.bias[:count] = 0, 0
    unet.conv_in.weight[:count, :count, 1, 1] = -torch.eye(count) / sigma
    injection.weight[:count, :, 0, 0] = reader
    block.spatial_res_block.conv_shortcut.weight[:, -width:, 0, 0] = torch.eye(width)
    unet.conv_out.weight[:, :count, 1, 1] = -torch.eye(count)
