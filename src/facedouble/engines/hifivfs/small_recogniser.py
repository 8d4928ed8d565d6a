"""The tiny preset's own recogniser: Fisherfaces, fitted to the training set and written as an ONNX file."""

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch.nn import functional

from facedouble.engines.hifivfs.recognition import CELLS, SIZE

_POOL = 4  # pixels; the tiny preset's squares hold no finer detail
_SIDE = SIZE // _POOL
_BLACK = 1.2  # added before the log, which turns the light's colour and strength into an offset that can be ignored
_COMPONENTS, _WIDTH = 40, 12  # principal components, and the discriminants among them; both under the people there are
_RIDGE = 1.0  # times the mean variance within a person; with less, an invisible change could fool it
_REACH = 0.6  # how far a cell of the map sees, where the face is 2 wide


def fit_recogniser(people: torch.Tensor) -> bytes:
    """`people` holds aligned faces from −1 to 1: people × pictures × 3 × 112 × 112."""
    across = torch.linspace(-1, 1, _SIDE)
    oval = ((1.1 - torch.hypot(across / 0.65, (across[:, None] - 0.2) / 0.8)) * 4).clamp(0, 1)

    def unlit(pictures: torch.Tensor) -> torch.Tensor:
        return pictures - oval * (pictures * oval).sum(dim=(-2, -1), keepdim=True) / oval.square().sum()

    logs = (functional.avg_pool2d(people.flatten(0, 1), _POOL) + _BLACK).log()
    directions = _discriminants(unlit(oval * (logs - logs.mean(dim=0))).flatten(1).unflatten(0, people.shape[:2]))
    # Each cell of the map is its own neighbourhood's share of the embedding, which is the mean of them all.
    near = (-(((torch.linspace(-1, 1, CELLS)[:, None] - across) / _REACH) ** 2)).softmax(dim=0) * CELLS
    cells = torch.einsum("dcyx,iy,jx->dijcyx", directions.view(-1, 3, _SIDE, _SIDE), near, near)
    weight = (oval * unlit(cells)).reshape(-1, logs[0].numel())
    return _as_onnx(weight, -weight @ logs.mean(dim=0).flatten())


def _discriminants(people: torch.Tensor) -> torch.Tensor:
    """The directions in which people differ most for how little each varies, scaled to give unit variance."""
    components = torch.linalg.svd(people.flatten(0, 1), full_matrices=False).Vh[:_COMPONENTS]
    codes = people @ components.T
    means = codes.mean(dim=1, keepdim=True)
    within = (codes - means).flatten(0, 1).T.cov()
    whiten = torch.linalg.cholesky(within + (_RIDGE * within.diag().mean() + 1e-6) * torch.eye(len(within))).inverse()
    directions = torch.linalg.svd(means[:, 0] @ whiten.T).Vh[:_WIDTH] @ whiten @ components
    return directions / ((people @ directions.T).std() + 1e-6)


def _as_onnx(weight: torch.Tensor, bias: torch.Tensor) -> bytes:
    constants = {"black": np.array(_BLACK, np.float32), "weight": weight.numpy(), "bias": bias.numpy()}
    constants["shape"] = np.array([0, -1, CELLS, CELLS], np.int64)
    nodes = [
        helper.make_node("AveragePool", ["face"], ["small"], kernel_shape=[_POOL] * 2, strides=[_POOL] * 2),
        helper.make_node("Add", ["small", "black"], ["lifted"]),
        helper.make_node("Log", ["lifted"], ["log"]),
        helper.make_node("Flatten", ["log"], ["row"]),
        helper.make_node("Gemm", ["row", "weight", "bias"], ["cells"], transB=1),
        helper.make_node("Reshape", ["cells", "shape"], ["map"]),
        helper.make_node("GlobalAveragePool", ["map"], ["mean"]),
        helper.make_node("Flatten", ["mean"], ["embedding"]),
    ]
    face = helper.make_tensor_value_info("face", TensorProto.FLOAT, [None, 3, SIZE, SIZE])
    embedding = helper.make_tensor_value_info("embedding", TensorProto.FLOAT, [None, len(weight) // CELLS**2])
    initializers = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "Fisherfaces", [face], [embedding], initializers)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()
