"""What tracking keeps of one face on one frame."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from facedouble.media import Frame
from facedouble.surface import landmarks
from facedouble.tracking.mesh_network import SIZE, Sighting
from facedouble.tracking.window import transform

_LOOK = 32  # pixels across the small aligned picture by which a face is told from its neighbours
_LOOK_POINTS = np.array([[10, 11], [21, 11], [15.5, 17.5], [11, 23], [20, 23]], np.float32)


@dataclass(frozen=True)
class Glimpse:
    mesh: np.ndarray  # 478 × 3, shown pixels
    trust: float  # 0 to 1: how far the mesh can be believed
    light: np.ndarray  # log colour of the face's four quarters, 12 numbers


def glimpse(frame: Frame, sighting: Sighting, look: np.ndarray, sureness: float = 1.0) -> Glimpse:
    x, y = sighting.mesh[:, 0], sighting.mesh[:, 1]
    inside = ((x > 0) & (x < frame.width * frame.pixel_aspect) & (y > 0) & (y < frame.height)).mean()
    # The network squeezes a face that hangs out of the frame, and guesses when it is unsure.
    trust = max(np.clip((inside - 0.55) / 0.3, 0, 1) * min(sighting.presence / 8, sureness, 1), 0.02)
    quarters = cv2.resize(look[6:28, 7:25], (2, 2), interpolation=cv2.INTER_AREA)
    return Glimpse(sighting.mesh, float(trust), np.log(quarters.ravel() + 4))


def look_of(sighting: Sighting) -> np.ndarray:
    """The face, small and aligned: float32 RGB."""
    shrink = 4
    small = cv2.resize(sighting.picture, (SIZE // shrink, SIZE // shrink), interpolation=cv2.INTER_AREA)
    points = transform(sighting.window.to_cut_out(SIZE // shrink), landmarks.five_points(sighting.mesh))
    matrix = np.linalg.lstsq(np.column_stack([_LOOK_POINTS, np.ones(5)]), points, rcond=None)[0].T
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(small, matrix, (_LOOK, _LOOK), flags=flags, borderMode=cv2.BORDER_REPLICATE).astype("f4")


def pattern_of(look: np.ndarray) -> np.ndarray:
    """A unit vector; its dot product with another says how alike two looks are, whatever the exposure."""
    log = np.log(look + 0.2 * look.mean() + 1)
    detail = (log - cv2.GaussianBlur(log, (0, 0), 4))[2:-2, 3:-3].ravel()
    return detail / (np.linalg.norm(detail) + 1e-6)
