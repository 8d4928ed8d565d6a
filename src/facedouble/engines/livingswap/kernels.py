"""The three operations that take nearly all of the transformer's time, on tokens × width."""

from typing import NamedTuple

import torch
from torch.nn import functional

_QUERIES = 256  # at a time, so that their logits stay in the CPU's cache


class Linear(NamedTuple):
    weight: torch.Tensor
    bias: torch.Tensor | None = None


class Kernels:
    """PyTorch's own choice."""

    def linear(self, tokens: torch.Tensor, layer: Linear) -> torch.Tensor:
        return functional.linear(tokens, *layer)

    def gelu(self, tokens: torch.Tensor, layer: Linear) -> torch.Tensor:
        return functional.gelu(self.linear(tokens, layer), approximate="tanh")

    def attention(
        self, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, bias: torch.Tensor | None = None
    ) -> torch.Tensor:
        """From tokens × heads × head width, to tokens × width. `bias` is 1 × keys, and is added to their logits."""
        queries, keys, values = (tokens.transpose(0, 1)[None] for tokens in (queries, keys, values))
        return functional.scaled_dot_product_attention(queries, keys, values, bias)[0].transpose(0, 1).flatten(1)


class OneDnnKernels(Kernels):
    """For fp32 on a CPU. PyTorch would multiply with MKL, which runs at under half of oneDNN's speed on AMD's."""

    def linear(self, tokens: torch.Tensor, layer: Linear) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(tokens, *layer, "none", [], "")

    def gelu(self, tokens: torch.Tensor, layer: Linear) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(tokens, *layer, "gelu", [], "tanh")

    def attention(
        self, queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, bias: torch.Tensor | None = None
    ) -> torch.Tensor:
        result, scale = torch.empty_like(queries), queries.shape[2] ** -0.5
        for head in range(queries.shape[1]):
            logits = Linear(keys[:, head] * scale, None if bias is None else bias[0])
            mixture = Linear(values[:, head].T.contiguous())
            for some, place in zip(queries[:, head].split(_QUERIES), result[:, head].split(_QUERIES), strict=True):
                place.copy_(self.linear(self.linear(some, logits).softmax(dim=1), mixture))
        return result.flatten(1)


def kernels_for(device: torch.device, dtype: torch.dtype) -> Kernels:
    on_x86 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return OneDnnKernels() if on_x86 and dtype == torch.float32 else Kernels()
