"""First weights for a transformer that has no backbone: it starts by returning the plate as it came.

Stock VACE can already copy its condition and look along time. From random weights, a small model would spend all of
its minutes learning that. No block adds anything at the start, so every change to the plate is learnt.
"""

import math
import re
from typing import Any

import torch
from diffusers.models.transformers.transformer_wan_vace import WanVACETransformer3DModel
from torch import nn

from facedouble.engines.livingswap.flow import TIMESTEPS

# From latents to the blocks' streams. The plate leads, so that the noise hardly disturbs what is read from it.
_NOISE_GAIN, _PLATE_GAIN, _MASK_GAIN = 0.25, 2.0, 30.0
_BALLAST = 128.0  # a constant in two channels, so large that the layer norms are nearly linear in the rest
_VALUE_GAIN = 40.0  # lets a head's output grow as large as the plate within a few hundred steps
# Attention logits on single waves of the rotary embedding: for a token's own spot, near frames, and unmasked frames.
_OWN_SPOT, _NEAR_FRAME, _OWN_FRAME, _UNMASKED = 24.0, 6.0, 4.0, 30.0
_QUERY_SIZE = 6.0  # before the queries' and keys' norms: well above what one step of training adds
_OTHER_WAVES = 3.0  # the norms' gain on waves that start unused
_LEAST_SIGMA = 0.3  # training at the tiny preset's shift hardly goes lower
_LEARNT = re.compile(r"vace_blocks\.\d+\.(attn1|ffn)\.")


@torch.no_grad()
def start_by_copying(transformer: WanVACETransformer3DModel) -> None:
    """Makes the velocity (latents − plate) / σ, which is exact if the truth is the plate.

    A token's channels are its noisy latents, the plate's latents, two of ballast, the mask, and spare ones.
    """
    width, count = transformer.proj_out.in_features, transformer.proj_out.out_features
    noisy, plate, rest = torch.eye(width).split([count, count, width - 2 * count], dim=1)
    ballast, mask, empty = rest[:, 0] - rest[:, 1], rest[:, 2:3], rest[:, -1:]
    norm = _BALLAST * math.sqrt(2 / width)  # what each layer norm divides by
    mask_count = transformer.vace_patch_embedding.weight[0].numel() - 2 * count

    _set(transformer.patch_embedding, _NOISE_GAIN * noisy, _BALLAST * ballast)
    control = [_PLATE_GAIN * plate, _PLATE_GAIN * plate, _MASK_GAIN * mask.expand(-1, mask_count) / mask_count]
    _set(transformer.vace_patch_embedding, torch.cat(control, dim=1))
    block: Any
    for block in (*transformer.blocks, *transformer.vace_blocks):
        for layer in (block.attn1.to_out[0], block.attn2.to_out[0], block.ffn.net[2]):
            _set(layer)
        block.scale_shift_table.zero_()[:, [2, 5]] = 1  # the gates
    for block in transformer.vace_blocks:
        _set(block.proj_out)
        for layer in (block.attn1.to_q, block.attn1.to_k, block.attn1.to_v, block.ffn.net[0].proj):
            layer.weight *= 1 - noisy.sum(dim=1) - ballast.abs()
        block.attn1.to_v.weight.view(2, -1, width)[:, :count] = _VALUE_GAIN * plate.T
        _aim(block.attn1, transformer.rope, mask[:, 0] * norm / _MASK_GAIN)
    _set(transformer.vace_blocks[0].proj_in, torch.eye(width))
    _set(transformer.vace_blocks[-1].proj_out, -_NOISE_GAIN / _PLATE_GAIN * noisy @ plate.T)

    # Less an empty channel, which undoes the last norm's mean and shift. Patches come out with channels last.
    read = (noisy - empty).T.unflatten(0, (transformer.config["in_channels"], -1)).transpose(0, 1)
    _set(transformer.proj_out, read * norm / _NOISE_GAIN)
    transformer.scale_shift_table.zero_()
    _divide_by_sigma(transformer.condition_embedder)


def hold_the_copy(transformer: WanVACETransformer3DModel) -> None:
    """Leaves only the attribute encoder's attention and feed-forward layers to train. Steps elsewhere only harm."""
    for name, parameter in transformer.named_parameters():
        parameter.requires_grad_(bool(_LEARNT.match(name)))


def _set(layer: Any, weight: torch.Tensor | None = None, bias: torch.Tensor | float = 0.0) -> None:
    layer.weight[:] = 0 if weight is None else weight.reshape(layer.weight.shape)
    layer.bias[:] = bias


def _aim(attention: Any, rope: Any, mask_reader: torch.Tensor) -> None:
    """Every head looks at a token's own spot: half of them in frames that are not masked, and half in its own frame."""
    logits, half = torch.zeros(attention.heads, rope.attention_head_dim), attention.heads // 2
    rows, columns, slowest = rope.t_dim, rope.t_dim + rope.h_dim, rope.t_dim - 2
    logits[:, [rows, rows + 2, columns, columns + 2]] = _OWN_SPOT
    logits[:, 2], logits[half:, 0] = _NEAR_FRAME, _OWN_FRAME
    keyed = logits > 0
    logits[:half, slowest] = _UNMASKED  # that wave hardly turns, so it can carry content
    attention.to_q.bias[:], attention.to_k.bias[:] = (_QUERY_SIZE * used.flatten() for used in (logits > 0, keyed))
    attention.to_k.weight.view(*logits.shape, -1)[:half, slowest] -= _QUERY_SIZE * mask_reader
    gains = torch.where(logits > 0, (logits * math.sqrt(logits.shape[1]) * keyed.float().mean()).sqrt(), _OTHER_WAVES)
    attention.norm_q.weight[:] = attention.norm_k.weight[:] = gains[:, ::2].repeat_interleave(2, dim=1).flatten()


def _divide_by_sigma(embedder: Any) -> None:
    """The last norm is scaled by 1 + the time embedding, which is fitted here to 1 / σ − 1."""
    _set(embedder.time_proj)
    first, second = embedder.time_embedder.linear_1, embedder.time_embedder.linear_2
    sigma = torch.linspace(_LEAST_SIGMA, 1, 200)
    waves = embedder.timesteps_proj(sigma * TIMESTEPS)
    first.weight *= 8 * (waves.diff(dim=0).abs().amax(dim=0) < 0.01)  # only the slow waves, made steep enough to bend
    features = nn.functional.silu(first(waves)).double()
    ridge = 1e-3 * torch.eye(features.shape[1])
    fit = torch.linalg.solve(features.T @ features + ridge, features.T @ (1 / sigma - 1).double())
    _set(second, fit.expand_as(second.weight))
