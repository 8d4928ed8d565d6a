"""The frozen networks that judge a painted face: two recognisers, and the features that the critics look at.

All three take RGB from 0 to 1. None of them is shipped.
"""

import importlib.util
import re
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from facedouble.weights.sources import hub_client
from training.cover.muon import PRECISION

VIEW, VIEW_UNIT, VIEW_EYES = 144, 40.0, 64.0  # the aligned picture's side, its eye distance and its eyes' height


def _convolution(weight: Tensor, scale: Tensor, shift: Tensor, stride: int, padding: int, groups: int = 1) -> nn.Conv2d:
    """With the scale and shift that follow it folded in."""
    layer = nn.Conv2d(weight.shape[1] * groups, len(weight), weight.shape[2], stride, padding, groups=groups)
    layer.weight.data, layer.bias.data = weight * scale[:, None, None, None], shift.clone()
    return layer


def _folded(gamma: Tensor, beta: Tensor, mean: Tensor, variance: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    """A batch normalisation's scale and shift."""
    scale = gamma / (variance + epsilon).sqrt()
    return scale, beta - mean * scale


def _chip(view: Tensor, side: int, unit: float, eyes: float) -> Tensor:
    """The square that a recogniser expects: `side` pixels, with `unit` between the eyes and those `eyes` down."""
    span = round(side * VIEW_UNIT / unit / 2) * 2
    left, top = (VIEW - span) // 2, round(VIEW_EYES - eyes * span / side)
    return functional.interpolate(view[:, :, top : top + span, left : left + span], side, mode="bilinear")


def _fast(pixels: Tensor, like: nn.Module) -> Tensor:
    return pixels.to(next(like.parameters()).dtype, memory_format=torch.channels_last)


def frozen(network: nn.Module) -> nn.Module:
    return network.requires_grad_(False).to(PRECISION, memory_format=torch.channels_last)


class _FixedPRelu(torch.autograd.Function):
    """PyTorch's own spends a third of a step on the slopes' gradient."""

    @staticmethod
    def forward(context: Any, x: Tensor, slope: Tensor) -> Tensor:
        context.save_for_backward(x, slope)
        return functional.prelu(x, slope)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        x, slope = context.saved_tensors
        return torch.ops.aten.threshold_backward(gradient, x, 0).lerp_(gradient, slope[:, None, None]), None


class _PRelu(nn.Module):
    def __init__(self, slope: Tensor) -> None:
        super().__init__()
        self.register_buffer("slope", slope.flatten())

    def forward(self, x: Tensor) -> Tensor:
        return _FixedPRelu.apply(x, self.slope)


class SFace(nn.Module):
    """OpenCV's SFace, from its block-quantised ONNX file."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        graph = onnx.load(path).graph
        values = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in graph.initializer}
        layers: list[nn.Module] = []
        norms, last = {}, None
        for node in graph.node:
            given = [values.get(name) for name in node.input]
            options = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
            if node.op_type == "DequantizeLinear":
                scale, zero = (
                    each.float().repeat_interleave(options["block_size"], options["axis"]) for each in given[1:]
                )
                width = given[0].shape[-1]
                values[node.output[0]] = (given[0] - zero[..., :width]) * scale[..., :width]
            elif node.op_type == "Reshape":
                values[node.output[0]] = given[0].reshape(given[1].tolist())
            elif node.op_type == "Conv":
                last = given[1], options["strides"][0], options["pads"][0], options["group"]
            elif node.op_type == "BatchNormalization":
                norms[node.output[0]] = _folded(*given[1:], options["epsilon"])
            elif node.op_type == "PRelu":
                layers += [_convolution(last[0], *norms[node.input[0]], *last[1:]), _PRelu(given[1])]
            elif node.op_type == "Gemm":
                weight, bias = given[1].view(128, 1024, 49), given[2]
        (before, lift), (after, shift) = norms["bn1"], norms["fc1"]
        self.layers, self.head = nn.Sequential(*layers), nn.Linear(1024 * 49, 128)
        self.head.weight.data = (weight * before[:, None]).transpose(1, 2).flatten(1) * after[:, None]
        self.head.bias.data = (weight.sum(2) @ lift + bias) * after + shift

    def forward(self, view: Tensor) -> Tensor:
        pixels = _fast((_chip(view, 112, 35.2, 52.1) * 255 - 127.5) / 128, self)
        return self.head(self.layers(pixels).permute(0, 2, 3, 1).flatten(1)).float()


class Dlib(nn.Module):
    """dlib's ResNet, from the file in `face_recognition_models`."""

    BLOCKS = ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1))  # width and count; all but the first begin by halving

    def __init__(self) -> None:
        super().__init__()
        folder = Path(importlib.util.find_spec("face_recognition_models").submodule_search_locations[0], "models")
        stored = (folder / "dlib_face_recognition_resnet_model_v1.dat").read_bytes()
        found = re.finditer(rb"\x01\x05con_\d|\x01\x07affine_|\x01\x04fc_\d", stored)
        tensors = (_dlib_tensor(stored, match.end(), 2 * (b"fc_" in match[0])) for match in found)

        def layer(inputs: int, width: int, side: int, stride: int) -> nn.Conv2d:
            kernel, (scale, shift) = next(tensors), next(tensors).view(2, width)
            weight, bias = kernel[:-width].view(width, inputs, side, side), kernel[-width:]
            return _convolution(weight, scale, bias * scale + shift, stride, int(stride == 1))

        self.stem, self.blocks, inputs = layer(3, 32, 7, 2), nn.ModuleList(), 32
        for level, (width, count) in enumerate(self.BLOCKS):
            for index in range(count):
                first = layer(inputs, width, 3, 2 if level and not index else 1)
                self.blocks.append(nn.Sequential(first, nn.ReLU(inplace=True), layer(width, width, 3, 1)))
                inputs = width
        self.register_buffer("head", next(tensors).view(256, 128))

    def forward(self, view: Tensor) -> Tensor:
        mean = torch.tensor([122.782, 117.001, 104.298])[:, None, None]
        x = self.stem(_fast((_chip(view, 150, 50.8, 48.3) * 255 - mean) / 256, self))
        x = functional.max_pool2d(x.relu(), 3, 2)
        for block in self.blocks:
            y = block(x)
            if block[0].stride[0] == 2:
                x = functional.avg_pool2d(x, 2)
                x = functional.pad(x, (0, 0, 0, 0, 0, y.shape[1] - x.shape[1]))
                y = functional.pad(y, (0, x.shape[3] - y.shape[3], 0, x.shape[2] - y.shape[2]))
            x = (x + y).relu()
        return x.float().mean((2, 3)) @ self.head.float()


def _dlib_tensor(stored: bytes, at: int, skipped: int) -> Tensor:
    """Integers are a byte of length and then their bytes. A tensor is a version, four sides and then its floats."""
    numbers = []
    for _ in range(skipped + 5):
        numbers.append(int.from_bytes(stored[at + 1 : at + 1 + stored[at]], "little"))
        at += 1 + stored[at]
    return torch.tensor(np.frombuffer(stored, "<f4", int(np.prod(numbers[-4:])), at))


class Features(nn.Module):
    """The first stages of an ImageNet ResNet-18."""

    WIDTHS = (64, 128, 256)

    def __init__(self) -> None:
        super().__init__()
        stored = load_file(hub_client().hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))

        def layer(name: str, norm: str, stride: int) -> nn.Conv2d:
            parts = (stored[f"{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var"))
            weight = stored[f"{name}.weight"]
            return _convolution(weight, *_folded(*parts, 1e-5), stride, weight.shape[2] // 2)

        self.stem, self.blocks, self.shortcuts = layer("conv1", "bn1", 2), nn.ModuleList(), nn.ModuleList()
        for name in (f"layer{stage}.{index}" for stage in (1, 2, 3) for index in (0, 1)):
            halves = f"{name}.downsample.0.weight" in stored
            first, second = layer(f"{name}.conv1", f"{name}.bn1", 1 + halves), layer(f"{name}.conv2", f"{name}.bn2", 1)
            self.blocks.append(nn.Sequential(first, nn.ReLU(inplace=True), second))
            self.shortcuts.append(layer(f"{name}.downsample.0", f"{name}.downsample.1", 2) if halves else nn.Identity())

    def forward(self, picture: Tensor, stages: int) -> list[Tensor]:
        x = functional.max_pool2d(self.stem(_fast((picture - 0.45) / 0.225, self)).relu(), 3, 2, 1)
        outputs = []
        for block, shortcut in zip(self.blocks[: 2 * stages], self.shortcuts, strict=False):
            outputs.append(x := (block(x) + shortcut(x)).relu())
        return outputs[1::2]
