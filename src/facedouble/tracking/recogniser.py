"""Tells who is who, from an aligned picture of the face."""

from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from facedouble.errors import ModelError
from facedouble.media import Frame
from facedouble.models import optional_model_path
from facedouble.surface import landmarks
from facedouble.tracking.window import Window

SIZE = 112
TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)  # ArcFace's five points


class Recogniser(Protocol):
    name: str  # changes whenever the results would: cached tracking is filed under it
    same_person: float  # the cosine between embeddings above which two faces are one person

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """The embedding of a face aligned to `TEMPLATE`: uint8 RGB, 112 × 112."""


class OnnxRecogniser:
    """SFace, or any ArcFace-style network."""

    def __init__(self, path: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ModelError(f"{path}: not an ONNX face recogniser. Replace or remove it.") from error
        status = path.stat()
        self.name = f"{path.name} {status.st_size} {status.st_mtime_ns}"
        # SFace has 128 dimensions and scales its input itself; ArcFace has 512 and takes −1 to 1.
        self._sface = self._session.get_outputs()[0].shape[-1] == 128
        self.same_person = 0.363 if self._sface else 0.3

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        pixels = picture.transpose(2, 0, 1)[None].astype(np.float32)
        feed = {self._session.get_inputs()[0].name: pixels if self._sface else pixels / 127.5 - 1}
        return self._session.run(None, feed)[0].ravel()


def default_recogniser() -> Recogniser | None:
    path = optional_model_path("recogniser")
    return OnnxRecogniser(path) if path else None


def aligned_window(mesh: np.ndarray, template: np.ndarray = TEMPLATE, size: int = SIZE) -> Window:
    """The window whose cut-out has the face's five points nearest the template's."""
    matrix = cv2.estimateAffinePartial2D(template, landmarks.five_points(mesh), ransacReprojThreshold=1e9)[0]
    x, y = matrix @ [(size - 1) / 2, (size - 1) / 2, 1]
    return Window(x, y, size * float(np.hypot(*matrix[:, 0])), float(np.arctan2(matrix[1, 0], matrix[0, 0])))


def embed(recogniser: Recogniser, frame: Frame, mesh: np.ndarray) -> np.ndarray:
    return unit(recogniser(aligned_window(mesh).cut(frame, SIZE, cv2.BORDER_CONSTANT)))


def unit(vector: np.ndarray) -> np.ndarray:
    return (vector / (np.linalg.norm(vector) + 1e-9)).astype(np.float32)
