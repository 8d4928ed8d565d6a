"""Blends a patch into its frame, behind whatever is in front of the face."""

import cv2
import numpy as np

from facedouble.engines.interface import Patch
from facedouble.media import Frame
from facedouble.tracking.crop import Crop


def composite(frame: Frame, crop: Crop, patch: Patch) -> np.ndarray:
    """Changes `frame` in place, and returns the matte over the crop's box."""
    matte = patch.matte * (1 - crop.cover)
    under = frame.read(crop.box) if frame.touched else crop.rgb  # a neighbour's new face may reach into this box
    frame.paste(crop.box, cv2.blendLinear(patch.rgb, under, matte, 1 - matte), matte)
    return matte
