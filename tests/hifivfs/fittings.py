"""Makes the HiFiVFS tests' inputs: a short run, a small SVD in the hub's layout, and small ONNX recognisers."""

import functools
import tempfile
from pathlib import Path

import numpy as np
from livingswap import makings
from onnx import TensorProto, helper, numpy_helper

import facedouble

_SCRATCH = tempfile.TemporaryDirectory()


def train(output, **options):
    quick = {"preset": "tiny", "size": 32, "steps": 3, "excerpts": 1}
    return facedouble.train("hifivfs", makings.pairs().output, output, **quick | options)


@functools.cache
def checkpoint():
    """Three steps of `tiny`. Tests must not change it."""
    return train(Path(_SCRATCH.name, "checkpoint")).output


@functools.cache
def backbone():
    import diffusers
    import torch

    torch.manual_seed(0)
    folder = Path(_SCRATCH.name, "stable-video-diffusion-img2vid-xt")
    diffusers.UNetSpatioTemporalConditionModel(
        down_block_types=["CrossAttnDownBlockSpatioTemporal", "DownBlockSpatioTemporal"],
        up_block_types=["UpBlockSpatioTemporal", "CrossAttnUpBlockSpatioTemporal"],
        block_out_channels=[32, 32],
        layers_per_block=1,
        num_attention_heads=2,
        cross_attention_dim=16,
    ).save_pretrained(folder / "unet")
    vae = diffusers.AutoencoderKLTemporalDecoder(
        down_block_types=["DownEncoderBlock2D"] * 3, block_out_channels=[32] * 3
    )
    vae.save_pretrained(folder / "vae")
    return folder


def recogniser_file(width, activation="PRelu"):
    """Random weights, in the operators of SFace (128 wide, and it scales its input itself) and ArcFace's ResNets."""
    random, nodes, constants = np.random.default_rng(0), [], []

    def add(operator, *inputs, **attributes):
        names = [nodes[-1].output[0] if nodes else "face"]
        for given in inputs:
            if not isinstance(given, str):
                constants.append(numpy_helper.from_array(np.asarray(given, np.float32), f"c{len(constants)}"))
            names.append(given if isinstance(given, str) else constants[-1].name)
        nodes.append(helper.make_node(operator, names, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    if width == 128:
        add("Sub", [127.5])
        add("Mul", [1 / 128])
    add("Conv", random.normal(size=(8, 3, 3, 3)) / 5, strides=[2, 2], pads=[1, 1, 0, 0])
    add("BatchNormalization", *random.uniform(0.5, 1, (4, 8)), epsilon=1e-3)
    add(activation, *([random.uniform(size=(8, 1, 1))] if activation == "PRelu" else []))
    add("MaxPool", kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    skip = add("AveragePool", kernel_shape=[5, 5], strides=[4, 4], pads=[1] * 4)
    add("Conv", random.normal(size=(8, 1, 3, 3)), random.normal(size=8), group=8, pads=[1] * 4)
    add("Add", skip)
    add("Dropout")
    add("Flatten")
    add("Gemm", random.normal(size=(width, 8 * 49)), random.normal(size=width), transB=1)
    last = add("BatchNormalization", *random.uniform(0.5, 1, (4, width)))
    ends = (("face", [1, 3, 112, 112]), (last, [1, width]))
    face, embedding = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in ends)
    graph = helper.make_graph(nodes, "small", face, embedding, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8).SerializeToString()
