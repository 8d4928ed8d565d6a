"""One block of Wan's transformer or of VACE's, as plain tensors and two pure functions, for sampling.

It is cut where the prompt first enters. As in diffusers, norms, gates and rotations are in fp32 whatever the weights.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.nn import functional

from facedouble.engines.livingswap.kernels import Kernels, Linear


class Context(NamedTuple):
    """A prompt, in which one token may stand for several that are the same."""

    tokens: torch.Tensor  # tokens × width
    log_counts: torch.Tensor  # 1 × tokens: added to a logit, it weighs as so many copies would


class Text(NamedTuple):
    """A prompt as one block's cross-attention sees it."""

    keys: torch.Tensor  # tokens × heads × head width, as are the values
    values: torch.Tensor
    log_counts: torch.Tensor


class Rotation(NamedTuple):
    """The rotary embedding: tokens × 1 × head width. The first sine of each pair is negated."""

    cosines: torch.Tensor
    sines: torch.Tensor


class Normed(NamedTuple):
    """The layer that makes queries or keys, and the gain of their RMS norm."""

    layer: Linear
    gain: torch.Tensor


class Block(NamedTuple):
    heads: int
    eps: float
    modulation: torch.Tensor  # 6 × width, added to the timestep's: a shift, a scale and a gate, twice
    query: Normed
    key: Normed
    value: Linear
    mixed: Linear
    text_norm: Linear | None  # a layer norm's gain and shift
    text_query: Normed
    text_mixed: Linear
    widen: Linear
    narrow: Linear


def linear_of(module: Any) -> Linear:
    return Linear(module.weight.detach(), module.bias.detach())


def block_of(block: Any) -> Block:
    """It shares the tensors of diffusers' block."""
    own, cross = block.attn1, block.attn2
    return Block(
        heads=own.heads,
        eps=block.norm1.eps,
        modulation=block.scale_shift_table[0].detach(),
        query=Normed(linear_of(own.to_q), own.norm_q.weight.detach()),
        key=Normed(linear_of(own.to_k), own.norm_k.weight.detach()),
        value=linear_of(own.to_v),
        mixed=linear_of(own.to_out[0]),
        text_norm=None if isinstance(block.norm2, torch.nn.Identity) else linear_of(block.norm2),
        text_query=Normed(linear_of(cross.to_q), cross.norm_q.weight.detach()),
        text_mixed=linear_of(cross.to_out[0]),
        widen=linear_of(block.ffn.net[0].proj),
        narrow=linear_of(block.ffn.net[2]),
    )


def texts_of(block: Any, contexts: Sequence[Context]) -> list[Text]:
    cross, shape = block.attn2, (block.attn2.heads, -1)
    return [
        Text(cross.norm_k(cross.to_k(tokens)).unflatten(1, shape), cross.to_v(tokens).unflatten(1, shape), log_counts)
        for tokens, log_counts in contexts
    ]


def before_text(
    kernels: Kernels, block: Block, tokens: torch.Tensor, time: torch.Tensor, rotation: Rotation
) -> tuple[torch.Tensor, torch.Tensor]:
    """The tokens after self-attention, and their queries to the prompt."""
    shift, scale, gate = (block.modulation + time)[:3]
    normed = layer_norm(tokens, 1 + scale, shift, block.eps)
    queries, keys = (_rotated(_heads(kernels, block, normed, layer), rotation) for layer in (block.query, block.key))
    attended = kernels.attention(queries, keys, kernels.linear(normed, block.value).view(keys.shape))
    tokens = _gated(tokens, kernels.linear(attended, block.mixed), gate)
    normed = tokens if block.text_norm is None else layer_norm(tokens, *block.text_norm, block.eps)  # type: ignore[arg-type]
    return tokens, _heads(kernels, block, normed, block.text_query)


def after_text(
    kernels: Kernels, block: Block, tokens: torch.Tensor, queries: torch.Tensor, time: torch.Tensor, text: Text
) -> torch.Tensor:
    """Cross-attention, and the feed-forward layers."""
    shift, scale, gate = (block.modulation + time)[3:]
    tokens = tokens + kernels.linear(kernels.attention(queries, *text), block.text_mixed)
    wide = kernels.gelu(layer_norm(tokens, 1 + scale, shift, block.eps), block.widen)
    return _gated(tokens, kernels.linear(wide, block.narrow), gate)


def layer_norm(tokens: torch.Tensor, gain: torch.Tensor, shift: torch.Tensor, eps: float) -> torch.Tensor:
    """The timestep's modulation rides on the norm's own gain and shift, which saves two passes over the tokens."""
    return functional.layer_norm(tokens.float(), gain.shape, gain.float(), shift.float(), eps).to(tokens.dtype)


def _gated(tokens: torch.Tensor, change: torch.Tensor, gate: torch.Tensor) -> torch.Tensor:
    return torch.addcmul(tokens, change, gate).to(tokens.dtype)


def _heads(kernels: Kernels, block: Block, tokens: torch.Tensor, normed: Normed) -> torch.Tensor:
    projected = kernels.linear(tokens, normed.layer)
    return functional.rms_norm(projected, normed.gain.shape, normed.gain, block.eps).unflatten(1, (block.heads, -1))


def _rotated(heads: torch.Tensor, rotation: Rotation) -> torch.Tensor:
    partners = heads.unflatten(2, (-1, 2)).flip(3).flatten(2)
    return torch.addcmul(heads * rotation.cosines, partners, rotation.sines).to(heads.dtype)
