"""Reads from a recogniser's ONNX graph how it wants its picture."""

import numpy as np
import onnx
from onnx import numpy_helper

_SHRINKING = 0.1  # a gain under this, before anything else is done, can only be meant for values up to 255
_UNSCALED = ("Add", "Sub", "Cast", "Identity")


def scales_itself(graph: onnx.GraphProto) -> bool:
    """Whether it takes values from 0 to 255, as SFace and MXNet's exports do. The others take them from −1 to 1."""
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    tensors |= {node.output[0]: node.attribute[0].t for node in graph.node if node.op_type == "Constant"}
    value, gain = next(entry.name for entry in graph.input if entry.name not in tensors), 1.0
    for node in (node for node in graph.node if value in node.input):
        given = [numpy_helper.to_array(tensors[name]) for name in node.input if name in tensors]
        if node.op_type in ("Mul", "Div") and given:
            gain *= float(np.abs(given[0]).mean()) ** (1 if node.op_type == "Mul" else -1)
        elif node.op_type == "BatchNormalization" and len(given) == 4:
            gain *= float(np.abs(given[0] / np.sqrt(given[3] + 1e-5)).mean())
        elif node.op_type not in _UNSCALED:
            break
        value = node.output[0]
    return gain < _SHRINKING


def drop_stale_inputs(graph: onnx.GraphProto) -> bool:
    """Whether it had any. A quantised export may still list as inputs the weights that it replaced."""
    used = {name for node in graph.node for name in node.input}
    stale = [entry for entry in graph.input if entry.name not in used]
    for entry in stale:
        graph.input.remove(entry)
    return bool(stale)
