"""Blends a patch into its frame, behind whatever is in front of the face."""

import cv2
import numpy as np

from facedouble.engines.interface import Patch
from facedouble.media import Frame
from facedouble.tracking.crop import Crop


def composite(frame: Frame, crop: Crop, patch: Patch, holdout: np.ndarray | None = None) -> np.ndarray:
    """Changes `frame` in place, and returns the matte over the crop's box. `holdout` is the whole frame's."""
    matte = patch.matte * (1 - crop.cover)
    if holdout is not None:
        matte *= 1 - holdout[crop.box.slices]
    under = frame.read(crop.box) if frame.touched else crop.rgb  # a neighbour's new face may reach into this box
    frame.paste(crop.box, cv2.blendLinear(patch.rgb, under, matte, 1 - matte), matte)
    return matte
