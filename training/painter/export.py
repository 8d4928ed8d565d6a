"""Writes a checkpoint's two networks as the ONNX files that the mesh engine runs.

python -m training.painter.export training/painter/weights.safetensors src/facedouble/engines/mesh
"""

import io
import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from facedouble.engines.mesh.planes import SIZE
from training.painter.checkpoint import load
from training.painter.exchange import Painted
from training.painter.networks import STATE, new_painter

READING = [*(f"octave{index}" for index in range(4)), "envelopes", "contrast", "hues", "notes0", "notes1", "notes2"]


def export(network: nn.Module, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    written = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the newer exporter needs packages that nothing else here does
        torch.onnx.export(
            network, tuple(inputs.values()), written, input_names=list(inputs), output_names=outputs, dynamo=False
        )
    model = onnx.load_from_string(written.getvalue())
    for node in model.graph.node:
        node.doc_string = ""  # it names files of the machine that ran this
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:  # stored as halves, which is all that the checkpoint holds
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    onnx.save(model, path)


def main(checkpoint: str, folder: str) -> None:
    painter = new_painter().eval().requires_grad_(False)
    load(Path(checkpoint), painter)
    planes = torch.rand(1, 4, SIZE, SIZE)
    export(painter["reader"], {"planes": planes}, READING, Path(folder, "face_reader.onnx"))
    inputs = {"planes": torch.rand(1, 7, SIZE, SIZE), "state": torch.zeros(1, STATE)}
    inputs |= zip(READING, painter["reader"](planes), strict=True)
    export(painter["frame"], inputs, list(Painted._fields), Path(folder, "frame_painter.onnx"))


if __name__ == "__main__":
    main(*sys.argv[1:])
