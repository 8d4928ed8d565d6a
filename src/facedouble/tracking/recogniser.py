"""Tells who is who, from an aligned picture of the face."""

from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from facedouble.errors import InputError
from facedouble.media import Frame
from facedouble.surface import landmarks
from facedouble.tracking.window import Window
from facedouble.weights import optional_model_path
from facedouble.weights.onnx_session import open_session

SIZE = 112
TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)  # ArcFace's five points
HEAD_SIZE = 512
HEAD_TEMPLATE = (TEMPLATE - SIZE / 2) * 3 + HEAD_SIZE / 2
_SFACE_WIDTH, _SFACE_THRESHOLD, _ARCFACE_THRESHOLD = 128, 0.363, 0.3


class Recogniser(Protocol):
    name: str  # changes whenever the results would: cached tracking is filed under it
    same_person: float  # the cosine between embeddings above which two faces are one person
    margin: float  # so far below that, they are surely two

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """The embedding of a face aligned to `TEMPLATE`: uint8 RGB, 112 × 112."""


class OnnxRecogniser:
    """SFace, or any ArcFace-style network."""

    def __init__(self, path: Path) -> None:
        import onnx  # slow to import, like the next

        from facedouble.weights.recogniser_graph import drop_stale_inputs, scales_itself

        self.path, self._session = path, open_session(path)
        model = onnx.load(path)
        if drop_stale_inputs(model.graph):
            self._session = open_session(path, model.SerializeToString())
        try:
            self._scales_itself = scales_itself(model.graph)
            width = len(self(np.zeros((SIZE, SIZE, 3), np.uint8)))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(
                f"{path}: a recogniser must take one 1 × 3 × {SIZE} × {SIZE} picture of floats. Replace or remove it."
            ) from error
        status = path.stat()
        self.name = f"{path.name} {status.st_size} {status.st_mtime_ns}"
        self.same_person = _SFACE_THRESHOLD if width == _SFACE_WIDTH else _ARCFACE_THRESHOLD
        self.margin = 0.15

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        pixels = picture.transpose(2, 0, 1)[None].astype(np.float32)
        feed = {self._session.get_inputs()[0].name: pixels if self._scales_itself else pixels / 127.5 - 1}
        return self._session.run(None, feed)[0].ravel()


def default_recogniser() -> OnnxRecogniser | None:
    path = optional_model_path("recogniser")
    return OnnxRecogniser(path) if path else None


def aligned_window(mesh: np.ndarray, template: np.ndarray = TEMPLATE, size: int = SIZE) -> Window:
    """The window whose cut-out has the face's five points nearest the template's."""
    known, seen = (points @ np.array([1, 1j]) for points in (template, landmarks.five_points(mesh)))
    turn = np.vdot(known - known.mean(), seen - seen.mean()) / np.square(np.abs(known - known.mean())).sum()
    centre = seen.mean() + turn * ((size - 1) / 2 * (1 + 1j) - known.mean())
    return Window(centre.real, centre.imag, size * abs(turn), float(np.angle(turn)))


def head_picture(frame: Frame, mesh: np.ndarray) -> np.ndarray:
    """The whole head, upright, with room around it: uint8 RGB, 512 × 512."""
    return aligned_window(mesh, HEAD_TEMPLATE, HEAD_SIZE).cut(frame, HEAD_SIZE)


def embed(recogniser: Recogniser, frame: Frame, mesh: np.ndarray) -> np.ndarray:
    return unit(recogniser(aligned_window(mesh).cut(frame, SIZE, cv2.BORDER_CONSTANT)))


def unit(vector: np.ndarray) -> np.ndarray:
    return (vector / (np.linalg.norm(vector) + 1e-9)).astype(np.float32)
