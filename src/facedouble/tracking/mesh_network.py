"""MediaPipe's attention mesh: 478 points on a face, with lips, lids and irises refined.

The graph's three custom operators, which LiteRT lacks, cut a patch of features around the mouth and each eye and map
the refined points back. So the graph is split into a trunk and its heads, and the patches are cut here.
"""

import functools
import math
from dataclasses import dataclass

import cv2
import numpy as np
from flatbuffers import flexbuffers

from facedouble.media import Frame
from facedouble.surface import landmarks
from facedouble.tracking import litert
from facedouble.tracking.stripes import without_stripes
from facedouble.tracking.window import Window, transform
from facedouble.weights import model_path

SIZE = 192
_FEATURE_STRIDE = 4
_PATCH = 16
_MARGIN = 1.5  # the network was trained on faces, and its heads on parts, framed this loosely
_CLEAR = 15  # log-odds; a face that scores less may be under striped shadow


@dataclass(frozen=True)
class Sighting:
    mesh: np.ndarray  # 478 × 3, shown pixels; z grows away from the camera
    presence: float  # the network's log-odds that this is a face
    window: Window
    picture: np.ndarray  # what the network saw: uint8 RGB, SIZE × SIZE


@dataclass(frozen=True)
class _Part:
    points: np.ndarray
    left: int
    right: int

    def patch_to_picture(self, mesh: np.ndarray) -> np.ndarray:
        x, y = mesh[self.right, :2] - mesh[self.left, :2]
        axes = np.array([[x, -y], [y, x]]) / max(math.hypot(x, y), 1e-6)
        level = axes.T @ mesh[self.points, :2].T
        low, high = level.min(axis=1), level.max(axis=1)
        linear = axes * ((high - low) * _MARGIN / _PATCH)
        return np.column_stack([linear, axes @ (low + high) / 2 - linear.sum(axis=1) * _PATCH / 2])


@functools.cache
def _split() -> tuple[bytes, bytes, list[_Part]]:
    model = litert.parse(model_path("face_mesh").read_bytes())
    options = [
        flexbuffers.Loads(bytes(operator.customOptions))
        for operator in model.subgraphs[0].operators
        if model.operatorCodes[operator.opcodeIndex].customCode == b"Landmarks2TransformMatrix"
    ]
    patches = [f"transform_tensor_bilinear_v2{suffix}" for suffix in ("", "_1", "_2")]
    refined = ["conv_lips", "conv_left_eye", "conv_right_eye", "conv_left_iris", "conv_right_iris"]
    return (
        litert.cut(model, ["input_1"], ["output_mesh", "p_re_lu_3", "conv_faceflag"]),
        litert.cut(model, patches, refined),
        [_Part(np.array(o["subset_idxs"]), o["left_rotation_idx"], o["right_rotation_idx"]) for o in options],
    )


class MeshNetwork:
    def __init__(self) -> None:
        trunk, heads, self._parts = _split()
        self._trunk, self._heads = litert.Network(trunk), litert.Network(heads)

    def __call__(self, frame: Frame, window: Window) -> Sighting:
        picture = window.cut(frame, SIZE)
        mesh, presence = self.locate(picture)
        if presence < _CLEAR and (even := without_stripes(picture)) is not None:
            again = self.locate(even)
            if again[1] > presence:
                (mesh, presence), picture = again, even
        mesh[:, :2] = transform(window.to_frame(SIZE), mesh)
        mesh[:, 2] *= window.side / SIZE
        return Sighting(mesh, presence, window, picture)

    def locate(self, picture: np.ndarray) -> tuple[np.ndarray, float]:
        """The mesh, in the pixels of a well-framed picture (uint8 RGB, SIZE × SIZE), and the log-odds of a face."""
        coarse, features, presence = self._trunk(picture * np.float32(1 / 255))
        mesh = np.empty((landmarks.COUNT, 3), np.float32)
        mesh[: landmarks.SKIN_COUNT] = coarse.reshape(-1, 3)
        matrices = [part.patch_to_picture(mesh) for part in self._parts]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        refined = self._heads(
            *(cv2.warpAffine(features[0], m / _FEATURE_STRIDE, (_PATCH, _PATCH), flags=flags) for m in matrices)
        )
        for part, matrix, points in zip(self._parts, matrices, refined[:3], strict=True):
            mesh[part.points, :2] = transform(matrix, points.reshape(-1, 2) / _FEATURE_STRIDE)
        for iris, eye, matrix, points in zip(landmarks.IRISES, landmarks.EYES, matrices[1:], refined[3:], strict=True):
            mesh[iris, :2] = transform(matrix, points.reshape(-1, 2) / _FEATURE_STRIDE)
            mesh[iris, 2] = mesh[eye, 2].mean()
        mesh[:, :2] -= 0.5  # the network counts from a pixel's corner
        return mesh, presence.item()


def window_around(mesh: np.ndarray) -> Window:
    """The framing that the network expects of this face."""
    x, y = mesh[landmarks.EYE_CORNERS[1, 0], :2] - mesh[landmarks.EYE_CORNERS[0, 0], :2]
    down_x, down_y = mesh[landmarks.CHIN, :2] - mesh[landmarks.FOREHEAD, :2]
    # In profile the eyes line up behind each other, and only the face's long axis still tells its roll.
    roll = math.atan2(y - 0.25 * down_x, x + 0.25 * down_y)
    axes = np.array([[math.cos(roll), -math.sin(roll)], [math.sin(roll), math.cos(roll)]])
    level = axes.T @ mesh[:, :2].T
    low, high = level.min(axis=1), level.max(axis=1)
    centre = axes @ (low + high) / 2
    return Window(float(centre[0]), float(centre[1]), max(float((high - low).max()) * _MARGIN, 1.0), roll)
