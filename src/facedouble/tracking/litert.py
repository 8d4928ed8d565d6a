"""Runs TFLite networks, whole or in parts."""

import copy
from collections.abc import Sequence

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from facedouble.hush import without_stderr


class Network:
    """Any number of threads may call it. Each call has an interpreter to itself."""

    def __init__(self, model: bytes) -> None:
        self._model = model
        self._idle = [self._interpreter()]
        self._inputs = [tensor["index"] for tensor in self._idle[0].get_input_details()]
        self._outputs = [tensor["index"] for tensor in self._idle[0].get_output_details()]

    def _interpreter(self) -> Interpreter:
        interpreter = Interpreter(model_content=self._model, num_threads=1)
        with without_stderr():  # LiteRT announces its CPU delegate from C++, and has no setting to stop that
            interpreter.allocate_tensors()
        return interpreter

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        try:
            interpreter = self._idle.pop()
        except IndexError:
            interpreter = self._interpreter()
        for index, array in zip(self._inputs, inputs, strict=True):
            interpreter.set_tensor(index, array[None])
        interpreter.invoke()
        outputs = [interpreter.get_tensor(index) for index in self._outputs]
        self._idle.append(interpreter)
        return outputs


def parse(model: bytes) -> schema.ModelT:
    return schema.ModelT.InitFromPackedBuf(model)


def cut(model: schema.ModelT, inputs: Sequence[str], outputs: Sequence[str]) -> bytes:
    """The part of a graph that leads from the tensors named `inputs` to those named `outputs`."""
    graph = copy.copy(model.subgraphs[0])
    index = {tensor.name.decode(): number for number, tensor in enumerate(graph.tensors)}
    graph.inputs, graph.outputs = [index[name] for name in inputs], [index[name] for name in outputs]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if (needed - set(graph.inputs)).intersection(operator.outputs):
            kept.append(operator)
            needed.update(operator.inputs)
    graph.operators = kept[::-1]

    # LiteRT refuses a file that so much as lists an operator it lacks.
    part = copy.copy(model)
    part.subgraphs = [graph]
    part.operatorCodes = [schema.OperatorCodeT() if code.customCode else code for code in model.operatorCodes]
    builder = flatbuffers.Builder(0)
    builder.Finish(part.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
