"""The function of diffusers' VACE transformer for one example, with no work done twice. Training uses the original."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from accelerate.utils import send_to_device
from torch.nn import functional

from facedouble.diffusion.compiling import compiled
from facedouble.engines.livingswap import fused_block
from facedouble.engines.livingswap.flow import Prompts, Velocity
from facedouble.engines.livingswap.fused_block import Block, Context, Rotation, Text, linear_of
from facedouble.engines.livingswap.kernels import Kernels, Linear

Streams = list[torch.Tensor]  # tokens × width under each prompt; just one until the prompts have made them differ


def folded(prompts: Prompts) -> list[Context]:
    """The prompts that differ, each with its padding as one token. They keep one length, to share compiled code."""
    texts = [prompts.positive[0]] + [prompts.negative[0]] * (not torch.equal(prompts.positive, prompts.negative))
    padding = min(int((text == text[-1]).all(dim=1).flip(0).cumprod(dim=0).sum()) for text in texts)
    counts = torch.tensor([[1.0] * (len(texts[0]) - padding) + [padding]])
    return [Context(text[: counts.shape[1]], counts.log()) for text in texts]


class _Layer(NamedTuple):
    block: Block
    texts: list[Text]  # for each prompt
    hint: Linear | None  # of a VACE block: from its tokens to what is added to the DiT's


class _Ends(NamedTuple):
    """The weights outside the blocks."""

    patches: Linear
    control_patches: Linear
    control_in: Linear
    time_in: Linear
    time_out: Linear
    time_to_blocks: Linear
    modulation: torch.Tensor
    out: Linear


class FusedVace:
    """It shares the transformer's tensors. Those that are not on the control's device go there a block at a time."""

    @torch.no_grad()
    def __init__(
        self, transformer: Any, contexts: Sequence[Context], kernels: Kernels, compiling: bool = False
    ) -> None:
        embedder, weight = transformer.condition_embedder, transformer.proj_out.weight
        self._config, self._dtype, self._kernels = transformer.config, weight.dtype, kernels
        self._rope, self._waves = transformer.rope, embedder.timesteps_proj
        contexts = [Context(embedder.text_embedder(text.to(weight)), counts.to(weight)) for text, counts in contexts]

        def layer(block: Any, hint: Linear | None = None) -> _Layer:
            return _Layer(fused_block.block_of(block), fused_block.texts_of(block, contexts), hint)

        self._layers = [layer(block) for block in transformer.blocks]
        hinting = (layer(block, linear_of(block.proj_out)) for block in transformer.vace_blocks)
        self._hinting = dict(zip(sorted(self._config.vace_layers), hinting, strict=True))
        self._ends = _Ends(
            patches=linear_of(transformer.patch_embedding),
            control_patches=linear_of(transformer.vace_patch_embedding),
            control_in=linear_of(transformer.vace_blocks[0].proj_in),
            time_in=linear_of(embedder.time_embedder.linear_1),
            time_out=linear_of(embedder.time_embedder.linear_2),
            time_to_blocks=linear_of(embedder.time_proj),
            modulation=transformer.scale_shift_table[0].detach(),
            out=linear_of(transformer.proj_out),
        )
        wrap: Callable[[Any], Any] = compiled if compiling else lambda function: function
        self._before_text, self._after_text = wrap(fused_block.before_text), wrap(fused_block.after_text)

    def velocity(self, control: torch.Tensor, guidance: float = 1) -> Velocity:
        """For one chunk."""
        ends, rotation = send_to_device((self._ends, self._rotation(control)), control.device)
        condition = self._kernels.linear(self._tokens(control, ends.control_patches), ends.control_in)
        prompts = 1 if guidance == 1 else len(self._layers[0].texts)

        def velocity(latents: torch.Tensor, timestep: torch.Tensor) -> torch.Tensor:
            embedding, time = self._time(timestep, ends)
            streams = self._blocks(self._tokens(latents, ends.patches), condition, time, rotation, prompts)
            wanted, *unwanted = (self._latents(tokens, embedding, ends, latents.shape) for tokens in streams)
            return torch.lerp(unwanted[0], wanted, guidance) if unwanted else wanted

        return velocity

    def _blocks(
        self, tokens: torch.Tensor, condition: torch.Tensor, time: torch.Tensor, rotation: Rotation, prompts: int
    ) -> Streams:
        def through(layer: _Layer, streams: Streams) -> Streams:
            halfway = [self._before_text(self._kernels, layer.block, one, time, rotation) for one in streams]
            pairs = zip(halfway * (prompts // len(streams)), layer.texts[:prompts], strict=True)
            return [self._after_text(self._kernels, layer.block, *half, time, text) for half, text in pairs]

        streams, controls = [tokens], [condition + tokens]
        for index, layer in enumerate(self._layers):
            streams = through(send_to_device(layer, tokens.device), streams)
            if index in self._hinting:  # a hint is made when it is needed, where diffusers holds them all
                vace = send_to_device(self._hinting[index], tokens.device)
                controls = through(vace, controls)
                hints = (self._kernels.linear(one, vace.hint) for one in controls)
                streams = [one + hint for one, hint in zip(streams, hints, strict=True)]
        return streams

    def _rotation(self, latents: torch.Tensor) -> Rotation:
        cosines, sines = (table[0].float() for table in self._rope(latents))
        return Rotation(cosines, sines * sines.new_tensor([-1, 1]).repeat(sines.shape[2] // 2))

    def _tokens(self, latents: torch.Tensor, patches: Linear) -> torch.Tensor:
        embedded = functional.conv3d(latents.to(self._dtype), *patches, stride=self._config.patch_size)
        return embedded.squeeze(0).flatten(1).T.contiguous()

    def _time(self, timestep: torch.Tensor, ends: _Ends) -> tuple[torch.Tensor, torch.Tensor]:
        """Its embedding, and what each block adds to its modulation."""
        hidden = functional.linear(self._waves(timestep).to(ends.time_in.weight), *ends.time_in)
        embedding = functional.linear(functional.silu(hidden), *ends.time_out).to(self._dtype)
        return embedding, functional.linear(functional.silu(embedding), *ends.time_to_blocks).view(6, -1).float()

    def _latents(self, tokens: torch.Tensor, embedding: torch.Tensor, ends: _Ends, shape: torch.Size) -> torch.Tensor:
        shift, scale = ends.modulation + embedding
        patches = self._kernels.linear(fused_block.layer_norm(tokens, 1 + scale, shift, self._config.eps), ends.out)
        grid = [length // side for length, side in zip(shape[2:], self._config.patch_size, strict=True)]
        return patches.view(*grid, *self._config.patch_size, -1).permute(6, 0, 3, 1, 4, 2, 5).reshape(shape).float()
