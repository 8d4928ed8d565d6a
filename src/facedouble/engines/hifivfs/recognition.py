"""The frozen recogniser of section 4.3, and the alignment that it needs, both with gradients."""

from dataclasses import dataclass

import numpy as np
import onnx
import torch
from torch.nn import functional

from facedouble.engines.hifivfs.onnx_graph import OnnxGraph
from facedouble.errors import InputError
from facedouble.weights.recogniser_graph import scales_itself

SIZE, CELLS = 112, 7  # along the side of an aligned face, and of the last map
# Midway between the eyes and between the mouth's corners in ArcFace's template, as x + iy from −1 to 1.
_EYES, _MOUTH = 0.007 - 0.070j, 0.011 + 0.657j
_USUAL_EYES, _USUAL_MOUTH = -0.2j, 0.33j  # the same in a square, for a frame that shows neither


@dataclass(frozen=True)
class Identity:
    detail: torch.Tensor  # f_did: faces × channels × 7 × 7
    embedding: torch.Tensor  # f_gid: faces × width, of unit length


class FrozenRecogniser:
    """From the bytes of an ONNX file. `source` is where they came from, for messages."""

    def __init__(self, file: bytes, source: object, device: torch.device) -> None:
        self.file = file
        try:
            self._graph = OnnxGraph(file, device)
            self._scales_itself = scales_itself(onnx.load_from_string(file).graph)
            values = self._graph(torch.zeros(1, 3, SIZE, SIZE, device=device))
            self._detail = [name for name, value in values.items() if value.shape[2:] == (CELLS, CELLS)][-1]
        except Exception as error:  # protobuf's and PyTorch's errors share no narrower base
            cause = f"it uses {error}" if isinstance(error, NotImplementedError) else "it gives no 7 × 7 map of a face"
            raise InputError(
                f"{source}: HiFiVFS can't run this recogniser, as {cause}. Use SFace or an ArcFace-style ONNX file."
            ) from error
        self.channels, self.width = values[self._detail].shape[1], values[self._graph.output].numel()

    def __call__(self, faces: torch.Tensor) -> Identity:
        """`faces` are aligned: faces × 3 × 112 × 112, from −1 to 1."""
        values = self._graph((faces + 1) * 127.5 if self._scales_itself else faces)
        return Identity(
            values[self._detail].float(), functional.normalize(values[self._graph.output].flatten(1).float())
        )


def alignments(poses: np.ndarray) -> torch.Tensor:
    """For each picture from `draw_pose`, the 2 × 3 matrix from ArcFace's template to its square.

    The irises are the only lines with more blue than red, and the lips the only ones with more red than blue.
    """
    across = (np.arange(poses.shape[1]) + 0.5) / poses.shape[1] * 2 - 1
    spots, blueness = across + 1j * across[:, None], poses[..., 2].astype(float) - poses[..., 0]

    def centre(strength: np.ndarray, usual: complex) -> np.ndarray:
        weight = strength.clip(0) ** 2  # squared, so that compression's faint stains count for nothing
        return ((weight * spots).sum(axis=(1, 2)) + usual) / (weight.sum(axis=(1, 2)) + 1)

    eyes, mouth = centre(blueness, _USUAL_EYES), centre(-blueness, _USUAL_MOUTH)
    turn = (mouth - eyes) / (_MOUTH - _EYES)
    columns = np.stack([turn, 1j * turn, eyes - turn * _EYES], axis=1)
    return torch.from_numpy(np.stack([columns.real, columns.imag], axis=1)).float()


def aligned(pixels: torch.Tensor, matrices: torch.Tensor, side: int = SIZE) -> torch.Tensor:
    """Squares (n × 3 × size × size) as the recogniser takes them."""
    if pixels.shape[-1] > 2 * side:  # the warp alone would alias
        pixels = functional.interpolate(pixels, 2 * side, mode="area")
    grid = functional.affine_grid(matrices.to(pixels.device), [len(pixels), 3, side, side], align_corners=False)
    return functional.grid_sample(pixels.float(), grid.float(), padding_mode="border", align_corners=False)
