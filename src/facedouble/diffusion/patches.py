"""Lays a model's square back on the crop that it was cut from."""

import cv2
import numpy as np

from facedouble.diffusion import squares
from facedouble.engines.interface import Patch
from facedouble.surface import landmarks, maps
from facedouble.tracking.crop import Crop
from facedouble.tracking.window import Window

_FEATHER = 0.05  # eye distances; the VAE moves every pixel a little, so a hard edge would show


def patch_from(made: np.ndarray, crop: Crop, window: Window, matte: np.ndarray, places: np.ndarray) -> Patch:
    """`made` is float32 RGB from 0 to 1. The matte and the places are the mesh engine's."""
    laid = squares.lay_back(cv2.merge([made, np.ones_like(made[..., 0])]), crop, window)
    feather = _FEATHER * float(landmarks.eye_distance(crop.mesh))
    matte = maps.ramp(cv2.GaussianBlur(matte, (0, 0), feather), 0.5, 0.98) * (laid[..., 3] > 0.99)
    highlights = crop.rgb - crop.rgb.clip(0, 1)  # which the model never saw
    return Patch(laid[..., :3] + highlights, matte.astype(np.float32), places)
