"""Tells who is who, from an aligned picture of the face."""

from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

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


class Recogniser(Protocol):
    name: str  # changes whenever the results would: cached tracking is filed under it
    same_person: float  # the cosine between embeddings above which two faces are one person
    margin: float  # so far below that, they are surely two

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """The embedding of a face aligned to `TEMPLATE`: uint8 RGB, 112 × 112."""


class OnnxRecogniser:
    """SFace, or any ArcFace-style network."""

    def __init__(self, path: Path) -> None:
        self._session = open_session(path)
        status = path.stat()
        self.name = f"{path.name} {status.st_size} {status.st_mtime_ns}"
        # SFace has 128 dimensions and scales its input itself; ArcFace has 512 and takes −1 to 1.
        self._sface = self._session.get_outputs()[0].shape[-1] == 128
        self.same_person = 0.363 if self._sface else 0.3
        self.margin = 0.15

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        pixels = picture.transpose(2, 0, 1)[None].astype(np.float32)
        feed = {self._session.get_inputs()[0].name: pixels if self._sface else pixels / 127.5 - 1}
        return self._session.run(None, feed)[0].ravel()


def default_recogniser() -> Recogniser | None:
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
