"""What is in front of a face, pixel by pixel, from a small network that `training/cover` trains on composites."""

from pathlib import Path

import cv2
import numpy as np

from facedouble.surface import landmarks
from facedouble.weights.onnx_session import open_session

SIDE = 128  # of what the network sees and returns
COVERED, GLASSES = 0, 1  # its channels

_FRACTION_BITS = 4  # of the corners of the hint's shapes, so that they move smoothly with the mesh
_SKIN_SHADE, _BROW_SHADE, _LIP_SHADE, _OPENING_SHADE = 96, 160, 208, 255
_HINT_SHAPES = (
    (landmarks.OUTLINE, _SKIN_SHADE),
    *((brow, _BROW_SHADE) for brow in landmarks.BROWS),
    (landmarks.LIPS, _LIP_SHADE),
    *((opening, _OPENING_SHADE) for opening in (*landmarks.EYES, landmarks.MOUTH)),
)
_FACE = (slice(SIDE // 4, SIDE * 3 // 4), slice(SIDE // 3, SIDE * 2 // 3))  # nearly all face, in any pose
_LEAST_LEVEL = 16  # of 255, added to the face's brightness so that a black frame's noise is not blown up


class CoverNetwork:
    def __init__(self) -> None:
        self._session = open_session(Path(__file__).with_name("cover.onnx"))

    def __call__(self, picture: np.ndarray, mesh: np.ndarray) -> np.ndarray:
        """Probabilities over the picture's square: float32, SIDE × SIDE × 2.

        `picture` is the uint8 RGB cut-out of `window_around(mesh)`, and `mesh` (478 × 3) is in its pixels.
        COVERED is anything opaque in front of the head, and the head's own hair. GLASSES is frames and dark lenses.
        """
        return self._session.run(None, {"planes": network_input(picture, mesh)[None]})[0][0]


def network_input(picture: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    """float32, SIDE × SIDE × 4: the picture with its exposure evened out, and a drawing of where the face should be."""
    points = (mesh[:, :2] + 0.5) * (SIDE / len(picture)) - 0.5
    corners = np.rint(points * (1 << _FRACTION_BITS)).astype(np.int32)
    hint = np.zeros((SIDE, SIDE), np.uint8)
    for shape, shade in _HINT_SHAPES:
        cv2.fillPoly(hint, [corners[shape]], (shade,), cv2.LINE_AA, _FRACTION_BITS)

    small = cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_LINEAR)
    # Half of the colour cast goes with the exposure; taking all of it would let one vivid object tint the skin.
    colour = np.array(cv2.mean(small[_FACE])[:3])
    level = (colour + colour.mean()) / 2 + _LEAST_LEVEL
    planes = cv2.cvtColor(small, cv2.COLOR_RGB2RGBA)
    planes[..., 3] = hint
    scaling = np.column_stack([np.diag([*(1 / level), 1 / 128]), [-1, -1, -1, 0]])
    return cv2.transform(planes.astype(np.float32), scaling)
