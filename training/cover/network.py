"""A U-Net of some 75 million multiply-adds, and its export to ONNX."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from facedouble.tracking.cover import SIDE

WIDTHS = (16, 32, 64, 96)  # at a half, a quarter, an eighth and a sixteenth; multiples of 16 fill the vector unit


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        half, quarter, eighth, sixteenth = WIDTHS
        self.to_half = _layer(4, half, kernel=4, stride=2)
        self.to_quarter = nn.Sequential(_layer(half, quarter, stride=2), _layer(quarter, quarter))
        self.to_eighth = nn.Sequential(_layer(quarter, eighth, stride=2), _layer(eighth, eighth))
        self.to_sixteenth = _layer(eighth, sixteenth, stride=2)
        self.middle = nn.Sequential(_layer(sixteenth, sixteenth), _layer(sixteenth, sixteenth))
        # The face is aligned, so place means something: a beard and a fringe differ by little else.
        self.place = nn.Parameter(torch.zeros(1, eighth, SIDE // 8, SIDE // 8))
        self.whole = nn.Conv2d(sixteenth, sixteenth, 1)
        self.narrow = nn.ModuleList(nn.Conv2d(WIDTHS[i + 1], WIDTHS[i], 1) for i in (2, 1, 0))
        self.merge = nn.ModuleList(_layer(WIDTHS[i], WIDTHS[i]) for i in (2, 1, 0))
        self.head = nn.Conv2d(half, 2 * 4, 1)
        self.head.bias = nn.Parameter(torch.tensor([-1.0, -4.0]).repeat_interleave(4))  # how rare each is

    def forward(self, planes: Tensor) -> Tensor:
        """From batch × 4 × SIDE × SIDE to log-odds, batch × 2 × SIDE × SIDE."""
        half = self.to_half(planes)
        quarter = self.to_quarter(half)
        eighth = self.to_eighth(quarter)
        eighth = eighth + self.place.to(eighth.dtype)
        features = self.to_sixteenth(eighth)
        features = features + self.whole(features.mean((2, 3), keepdim=True))
        features = features + self.middle(features)
        for narrow, merge, skip in zip(self.narrow, self.merge, (eighth, quarter, half), strict=True):
            features = merge(functional.interpolate(narrow(features), scale_factor=2) + skip)
        return functional.pixel_shuffle(self.head(features), 2)


class _Probabilities(nn.Module):
    def __init__(self, network: UNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, planes: Tensor) -> Tensor:
        return self.network(planes.permute(0, 3, 1, 2)).sigmoid().permute(0, 2, 3, 1)


def export(network: UNet, path: Path) -> None:
    example = (torch.zeros(1, SIDE, SIDE, 4),)
    program = torch.onnx.export(
        _Probabilities(network).eval(), example, input_names=["planes"], output_names=["cover"], verbose=False
    )
    assert program is not None
    model = program.model_proto
    # The exporter notes source paths on every part.
    for part in (model.graph, *model.graph.node, *model.graph.value_info, *model.graph.input, *model.graph.output):
        del part.metadata_props[:]
    _halve(model.graph)
    onnx.save(model, path)


def _halve(graph: onnx.GraphProto) -> None:
    """Stores the kernels as float16. The runtime casts them back once, as it loads them."""
    for tensor in graph.initializer:
        if len(tensor.dims) == 4:
            name, stored = tensor.name, f"{tensor.name}.half"
            tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor).astype(np.float16), stored))
            graph.node.insert(0, onnx.helper.make_node("Cast", [stored], [name], to=onnx.TensorProto.FLOAT))


def restore(path: Path) -> UNet:
    """The network of an exported file, with its batch normalisation folded into the convolutions."""
    graph = onnx.load(path).graph
    tensors = {
        tensor.name.removesuffix(".half"): torch.tensor(onnx.numpy_helper.to_array(tensor)).float()
        for tensor in graph.initializer
    }
    network = UNet()
    in_order: list[nn.Module] = []
    hooks = []
    for module in list(network.modules()):
        if isinstance(module, nn.Sequential) and isinstance(module[1], nn.BatchNorm2d):
            module[1] = nn.Identity()
        elif isinstance(module, nn.Conv2d):
            hooks.append(module.register_forward_pre_hook(lambda called, _: in_order.append(called)))
    network(torch.zeros(1, 4, SIDE, SIDE))
    for hook in hooks:
        hook.remove()
    for convolution, node in zip(in_order, (node for node in graph.node if node.op_type == "Conv"), strict=True):
        convolution.weight, convolution.bias = (nn.Parameter(tensors[name]) for name in node.input[1:])
    network.place = nn.Parameter(tensors["network.place"])
    return network
