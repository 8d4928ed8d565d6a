"""The networks that describe a short run of frames for a Fréchet distance."""

import importlib.util
from pathlib import Path
from typing import Protocol

import numpy as np

from facedouble.errors import InputError
from facedouble.metrics.catalogue import DINOV2_FRECHET, FVD, Metric
from facedouble.weights import optional_model_path
from facedouble.weights.onnx_session import open_session

LENGTH, SIZE = 16, 224  # frames and pixels, as in StyleGAN-V's FVD

NO_I3D = "I3D is not at hand; put i3d.onnx in the folder that FACEDOUBLE_MODELS names (see docs/evaluation.md)"

_IMAGENET_MEAN, _IMAGENET_DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_DINOV2_STRIDE = 5  # frames 0, 5, 10 and 15; each takes a tenth of a second on a CPU
_DINOV2_HEAD_WIDTH = 64
_DINOV2_TRAINING_SIZE = 518


class VideoNetwork(Protocol):
    metric: Metric  # the name that a distance between its features goes by

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        """A vector for uint8 RGB frames, LENGTH × SIZE × SIZE × 3."""


class I3d:
    """From 1 × 3 × LENGTH × SIZE × SIZE in −1 to 1 to the Kinetics logits. Its TorchScript form holds a pickle."""

    metric = FVD

    def __init__(self, path: Path) -> None:
        self._session = open_session(path)
        wanted, given = (1, 3, LENGTH, SIZE, SIZE), self._session.get_inputs()[0].shape
        if len(given) != len(wanted) or any(isinstance(a, int) and a != b for a, b in zip(given, wanted, strict=True)):
            raise InputError(f"{path}: it takes {given}, not {list(wanted)}. Export it as docs/evaluation.md shows.")

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        video = frames.transpose(3, 0, 1, 2)[None] / np.float32(127.5) - 1
        return self._session.run(None, {self._session.get_inputs()[0].name: video})[0].ravel()


class Dinov2:
    """It sees one frame at a time, so the vector is the mean of its class tokens and the mean size of their steps."""

    metric = DINOV2_FRECHET

    def __init__(self, path: Path) -> None:
        from safetensors.torch import load_file
        from transformers import Dinov2Config, Dinov2Model, logging

        logging.disable_progress_bar()
        weights = load_file(path)
        width = weights["embeddings.cls_token"].shape[-1]
        config = Dinov2Config(
            hidden_size=width,
            num_attention_heads=width // _DINOV2_HEAD_WIDTH,
            num_hidden_layers=sum(name.endswith("norm1.weight") for name in weights),
            image_size=_DINOV2_TRAINING_SIZE,
        )
        self._network = Dinov2Model.from_pretrained(None, config=config, state_dict=weights)

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        import torch

        pixels = (frames[::_DINOV2_STRIDE] / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
        with torch.inference_mode():
            tokens = self._network(torch.from_numpy(pixels).permute(0, 3, 1, 2)).pooler_output.numpy()
        return np.concatenate([tokens.mean(axis=0), np.abs(np.diff(tokens, axis=0)).mean(axis=0)])


def open_video_network(wanted: bool) -> tuple[VideoNetwork | None, dict[str, str]]:
    """I3D if the user has it, else DINOv2, and the reason for each distance that will be missing."""
    if not wanted:
        return None, dict.fromkeys((FVD.key, DINOV2_FRECHET.key), "it was turned off with --no-fvd")
    if path := optional_model_path("i3d"):
        return I3d(path), {DINOV2_FRECHET.key: "it is only measured where FVD can't be"}
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        return None, {FVD.key: NO_I3D, DINOV2_FRECHET.key: "it needs PyTorch; install the `diffusion` extra"}
    if path := optional_model_path("dinov2"):
        return Dinov2(path), {FVD.key: NO_I3D}
    return None, {FVD.key: NO_I3D, DINOV2_FRECHET.key: "DINOv2 is not at hand; see `facedouble models`"}
