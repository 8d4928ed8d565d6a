"""Per-frame editors other than the mesh engine: any function, or an inswapper-style ONNX file."""

import os
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from facedouble.errors import InputError
from facedouble.surface import landmarks, maps
from facedouble.tracking.crop import Crop
from facedouble.tracking.recogniser import (
    HEAD_SIZE,
    HEAD_TEMPLATE,
    TEMPLATE,
    OnnxRecogniser,
    aligned_window,
    embed,
    head_picture,
    unit,
)
from facedouble.tracking.track import Track
from facedouble.weights.onnx_session import open_session

# From an upright picture of the actor and one of the portrait to the actor's with the new face: uint8 RGB, 512 × 512.
EditFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]
EditorLike = EditFunction | str | os.PathLike[str]

_INSWAPPER_SIZE = 128
_INSWAPPER_RECOGNISER = "w600k_r50.onnx"


class Editor:
    """Edits an aligned cut-out of each keyframe, and lays what changed back over the face."""

    def __init__(self, edit: Callable[[np.ndarray], np.ndarray], template: np.ndarray, size: int) -> None:
        self._edit, self._template, self._size = edit, template, size

    def numbers(self, track: Track, chosen: list[int]) -> list[int]:
        return chosen

    def edited(self, crop: Crop) -> np.ndarray:
        window = aligned_window(crop.mesh, self._template, self._size)
        before = window.cut(crop.as_frame(), self._size)
        after = np.asarray(self._edit(before.copy()))
        if after.shape != before.shape or after.dtype != np.uint8:
            raise InputError(f"The editor returned {after.dtype} {after.shape}. Return uint8 {before.shape}, as given.")
        # Where the editor has fewer pixels than the plate, the actor's own finer detail must not come through.
        changed = maps.ramp(cv2.GaussianBlur(cv2.absdiff(after, before).max(axis=2).astype("f4"), (0, 0), 3), 0.5, 2)
        back = crop.laid_back(cv2.merge([after / np.float32(255), changed]), window)
        feather = 0.04 * float(landmarks.eye_distance(crop.mesh))
        return maps.mix(crop.rgb, back[..., :3], back[..., 3] * cv2.GaussianBlur(crop.outline(), (0, 0), feather))


def open_editor(given: EditorLike, portraits: list[Crop]) -> Editor:
    if not callable(given):
        return Editor(_inswapper(Path(given), portraits), TEMPLATE + np.array([8, 0]), _INSWAPPER_SIZE)
    portrait = head_picture(portraits[0].as_frame(), portraits[0].mesh)
    return Editor(lambda picture: given(picture, portrait), HEAD_TEMPLATE, HEAD_SIZE)


def _inswapper(path: Path, portraits: list[Crop]) -> Callable[[np.ndarray], np.ndarray]:
    import onnx

    if not path.is_file():
        raise InputError(f"{path}: no such file. Name an inswapper-style ONNX file.")
    session = open_session(path)
    inputs = {entry.name: entry.shape[1:] for entry in session.get_inputs()}
    initializers = onnx.load(path, load_external_data=False).graph.initializer
    if inputs != {"target": [3, 128, 128], "source": [512]} or not initializers or initializers[-1].dims != [512, 512]:
        raise InputError(f"{path}: not an inswapper-style editor, which takes target 1×3×128×128 and source 1×512.")
    if not (recogniser_path := path.with_name(_INSWAPPER_RECOGNISER)).is_file():
        raise InputError(
            f"{path}: it needs InsightFace's {_INSWAPPER_RECOGNISER}, as any other recogniser gives a wrong face. "
            "Put that file beside it."
        )
    recogniser = OnnxRecogniser(recogniser_path)
    identity = unit(np.sum([embed(recogniser, crop.as_frame(), crop.mesh) for crop in portraits], axis=0))
    source = unit(identity @ onnx.numpy_helper.to_array(initializers[-1]))[None]

    def edit(picture: np.ndarray) -> np.ndarray:
        swapped = session.run(None, {"target": cv2.dnn.blobFromImage(picture, 1 / 255), "source": source})[0][0]
        return np.round(swapped.transpose(1, 2, 0).clip(0, 1) * 255).astype(np.uint8, order="C")

    return edit
