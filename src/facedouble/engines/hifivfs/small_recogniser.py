"""The tiny preset's own recogniser, fitted to the training set and written as an ONNX file.

Its map holds each cell's principal components, less whatever varies within one person: light, pose and expression. Its
embedding is the directions in which people's maps differ most. So it is Fisherfaces, with the places kept.
"""

import itertools

import torch
from onnx import TensorProto, helper, numpy_helper
from torch.nn import functional

from facedouble.diffusion.cosines import cosine_basis
from facedouble.engines.hifivfs.blocks import components, lapping
from facedouble.engines.hifivfs.recognition import CELLS, SIZE

_POOL = 2  # pixels; the tiny preset draws no finer detail
_SIDE = SIZE // _POOL
_CELL = _SIDE // CELLS
_CHANNELS, _WIDTH = 28, 32  # of the map and of the embedding
_BLACK = 1.4  # added before the log, which turns the light's strength into an offset that can be ignored
_SHADING = list(itertools.product(range(7), range(0, 7, 2)))  # waves over the whole face that light could make
_DAMPED = 24  # directions in which one person varies are halved or more; beyond them it is mostly misalignment


def fit_recogniser(people: torch.Tensor) -> bytes:
    """`people` holds aligned faces from −1 to 1: people × pictures × 3 × 112 × 112."""
    across, laps = torch.linspace(-1, 1, _SIDE), lapping(_SIDE, _CELL)
    oval = ((1.05 - torch.hypot(across / 0.62, (across[:, None] - 0.2) / 0.8)) * 4).clamp(0, 1)
    # Averaging a face with its mirror image takes out most of a turn, and of light from one side.
    right = (laps + laps.flip(1)).T / 2
    small = torch.cat([functional.avg_pool2d(faces.float(), _POOL).mean(dim=1, keepdim=True) for faces in people])
    lapped = laps @ ((small + _BLACK).log() * oval) @ right
    basis, spreads = components(lapped - lapped.mean(dim=0), _CELL, _CHANNELS)
    basis = basis / spreads.sqrt()[:, None, None, None]  # only halfway to equal spreads, as the finest are noisiest
    shading = laps @ (cosine_basis(_SHADING, (_SIDE, _SIDE))[:, None] * oval * _SIDE) @ right
    rows, shading = (functional.conv2d(part, basis, stride=_CELL).flatten(1) for part in (lapped, shading))
    rows = rows.unflatten(0, people.shape[:2])
    means = rows.mean(dim=1)
    variances, directions = torch.linalg.eigh((rows - means[:, None]).flatten(0, 1).T.cov() + shading.T @ shading)
    weight = directions / (1 + variances.clamp(0) / (variances[-_DAMPED - len(shading)] + 1e-4)) @ directions.T
    embedding = torch.linalg.svd((means - means.mean(dim=0)) @ weight, full_matrices=False).Vh[:_WIDTH]
    fitted = {"oval": oval, "left": laps, "right": right, "basis": basis, "weight": weight, "directions": embedding}
    return _as_onnx(fitted | {"bias": -means.mean(dim=0) @ weight})


def _as_onnx(fitted: dict[str, torch.Tensor]) -> bytes:
    constants = fitted | {
        "to_gray": torch.full((1, 3, _POOL, _POOL), 1 / (3 * _POOL**2)),
        "black": torch.tensor(_BLACK),
        "shape": torch.tensor([0, -1, CELLS, CELLS]),
        "average": torch.full((1, _CHANNELS, 1, 1), 1 / _CHANNELS),
        "floor": torch.tensor([1e-6]),
    }
    nodes = [
        helper.make_node("Conv", ["face", "to_gray"], ["gray"], strides=[_POOL] * 2),
        helper.make_node("Add", ["gray", "black"], ["lifted"]),
        helper.make_node("Log", ["lifted"], ["log"]),
        helper.make_node("Mul", ["log", "oval"], ["inner"]),
        helper.make_node("MatMul", ["left", "inner"], ["half_lapped"]),
        helper.make_node("MatMul", ["half_lapped", "right"], ["lapped"]),
        helper.make_node("Conv", ["lapped", "basis"], ["blocks"], strides=[_CELL] * 2),
        helper.make_node("Flatten", ["blocks"], ["row"]),
        helper.make_node("Gemm", ["row", "weight", "bias"], ["steady"]),
        helper.make_node("Reshape", ["steady", "shape"], ["cells"]),
        # Contrast is levelled, or a crisp portrait, or a fringe over one cell, would outshout all it was fitted to.
        helper.make_node("Mul", ["cells", "cells"], ["squares"]),
        helper.make_node("Conv", ["squares", "average", "floor"], ["energy"]),
        helper.make_node("GlobalAveragePool", ["energy"], ["overall"]),
        helper.make_node("Add", ["energy", "overall"], ["level"]),
        helper.make_node("Sqrt", ["level"], ["contrast"]),
        helper.make_node("Div", ["cells", "contrast"], ["map"]),
        helper.make_node("Flatten", ["map"], ["all_cells"]),
        helper.make_node("Gemm", ["all_cells", "directions"], ["embedding"], transB=1),
    ]
    face = helper.make_tensor_value_info("face", TensorProto.FLOAT, [None, 3, SIZE, SIZE])
    embedding = helper.make_tensor_value_info("embedding", TensorProto.FLOAT, [None, len(fitted["directions"])])
    initializers = [numpy_helper.from_array(value.numpy(), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "Fisherfaces", [face], [embedding], initializers)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()
