"""Refuses explicit input, with NudeNet's detector."""

from typing import TYPE_CHECKING

import cv2
import numpy as np

from facedouble.errors import RefusedError
from facedouble.weights import model_path
from facedouble.weights.onnx_session import open_session

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

SIZE = 320  # the longer side, in pixels, that the detector was trained on
STRIDE = 32  # its coarsest grid, of which both sides must be a multiple
BOX_ROWS = 4  # its output has a column a box: the box's place in four rows, then a row a class
EXPLICIT_CLASSES = [2, 3, 4, 6, 14]  # exposed buttocks, female breast, female genitals, anus and male genitals
THRESHOLD = 0.45  # the highest score over 344 harmless pictures is 0.36; docs/safeguards.md has the method


class Guard:
    """Loads the detector, so a missing or altered model stops the run here with a ModelError."""

    def __init__(self) -> None:
        self._detector = open_session(model_path("guard"))

    def check(self, rgb: np.ndarray, what: str) -> None:
        """Raise RefusedError, naming `what`, if the uint8 (h, w, 3) picture is explicit. Any size will do."""
        if rgb.dtype != np.uint8 or rgb.shape[2:] != (3,):  # on any other scale, everything would pass
            raise ValueError(f"The guard takes uint8 (h, w, 3) pictures, not {rgb.dtype} {rgb.shape}")
        if explicit_score(self._detector, rgb) >= THRESHOLD:
            raise RefusedError(f"{what}: refused, because it appears to show nudity; use material without any")


def explicit_score(detector: "InferenceSession", rgb: np.ndarray) -> float:
    """The detector's highest confidence, from 0 to 1, in any explicit class anywhere in the picture."""
    boxes = detector.run(None, {"images": network_input(rgb)})[0][0]
    return float(boxes[BOX_ROWS:][EXPLICIT_CLASSES].max())


def network_input(rgb: np.ndarray) -> np.ndarray:
    """(1, 3, h, w) from 0 to 1, with black below and to the right. Padding less than to a square saves 40% on 16:9."""
    height, width = (max(1, round(side * SIZE / max(rgb.shape[:2]))) for side in rgb.shape[:2])
    small = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA)
    padded = np.pad(small, ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0)))
    # NudeNet's own code swaps red and blue twice after OpenCV reads a file, so what it feeds is BGR.
    return cv2.dnn.blobFromImage(padded, 1 / 255, swapRB=True)
