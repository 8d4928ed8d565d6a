"""Runs an ONNX recogniser in PyTorch, so that gradients pass through it. It knows the operators that they use."""

from collections.abc import Callable
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch.nn import functional

from facedouble.diffusion.checkpoints import Tensors


def _padded(x: torch.Tensor, given: dict[str, Any], value: float = 0.0) -> torch.Tensor:
    if given.get("auto_pad", b"NOTSET") not in (b"NOTSET", b"VALID") or given.get("ceil_mode"):
        raise NotImplementedError("automatic padding")
    top, left, bottom, right = given.get("pads", [0] * 4)
    return functional.pad(x, (left, right, top, bottom), value=value)


def _conv(given: dict[str, Any], x: torch.Tensor, weight: torch.Tensor, bias: Any = None) -> torch.Tensor:
    strides, dilations = given.get("strides", 1), given.get("dilations", 1)
    return functional.conv2d(_padded(x, given), weight, bias, strides, 0, dilations, given.get("group", 1))


def _gemm(given: dict[str, Any], a: torch.Tensor, b: torch.Tensor, c: Any = 0.0) -> torch.Tensor:
    product = (a.T if given.get("transA") else a) @ (b.T if given.get("transB") else b)
    return given.get("alpha", 1.0) * product + given.get("beta", 1.0) * c


def _average_pool(given: dict[str, Any], x: torch.Tensor) -> torch.Tensor:
    def pooled(values: torch.Tensor) -> torch.Tensor:
        return functional.avg_pool2d(_padded(values, given), given["kernel_shape"], given.get("strides", 1))

    return pooled(x) if given.get("count_include_pad") else pooled(x) / pooled(torch.ones_like(x[:1, :1]))


def _reshape(_: dict[str, Any], x: torch.Tensor, shape: torch.Tensor) -> torch.Tensor:
    """The batch stays first, even in a file that was exported for one picture."""
    return x.reshape(len(x), *(side or x.shape[axis] for axis, side in enumerate(shape.tolist()) if axis))


_OPERATORS: dict[str, Callable[..., torch.Tensor]] = {
    "Add": lambda _, a, b: a + b,
    "AveragePool": _average_pool,
    "BatchNormalization": lambda given, x, scale, bias, mean, variance: functional.batch_norm(
        x, mean, variance, scale, bias, eps=given.get("epsilon", 1e-5)
    ),
    "Conv": _conv,
    "Div": lambda _, a, b: a / b,
    "Dropout": lambda _, x, *unused: x,
    "Flatten": lambda _, x: x.flatten(1),
    "Gemm": _gemm,
    "GlobalAveragePool": lambda _, x: x.mean(dim=(2, 3), keepdim=True),
    "Identity": lambda _, x: x,
    "Log": lambda _, x: x.log(),
    "MatMul": lambda _, a, b: a @ b,
    "MaxPool": lambda given, x: functional.max_pool2d(
        _padded(x, given, -torch.inf), given["kernel_shape"], given.get("strides", 1)
    ),
    "Mul": lambda _, a, b: a * b,
    "PRelu": lambda _, x, slope: torch.where(x < 0, slope * x, x),
    "Relu": lambda _, x: x.relu(),
    "Reshape": _reshape,
    "Sigmoid": lambda _, x: x.sigmoid(),
    "Sqrt": lambda _, x: x.sqrt(),
    "Sub": lambda _, a, b: a - b,
}


class OnnxGraph:
    """Its weights are constants, so it is frozen. Raises `NotImplementedError`, naming what it can't run."""

    def __init__(self, file: bytes, device: torch.device) -> None:
        graph = onnx.load_model_from_string(file).graph
        constants = {tensor.name: tensor for tensor in graph.initializer}
        constants |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
        self._constants = {name: torch.tensor(numpy_helper.to_array(t), device=device) for name, t in constants.items()}
        self._nodes = [node for node in graph.node if node.op_type != "Constant"]
        if unknown := {node.op_type for node in self._nodes} - set(_OPERATORS):
            raise NotImplementedError(f"the operator {min(unknown)}")
        self._input = next(given.name for given in graph.input if given.name not in constants)
        self.output = graph.output[0].name

    def __call__(self, x: torch.Tensor) -> Tensors:
        """Every node's result, by name and in order."""
        values = self._constants | {self._input: x}
        for node in self._nodes:
            given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
            values[node.output[0]] = _OPERATORS[node.op_type](given, *(values[name] for name in node.input if name))
        return {node.output[0]: values[node.output[0]] for node in self._nodes}
