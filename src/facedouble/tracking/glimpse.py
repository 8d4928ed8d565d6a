"""What tracking keeps of one face on one frame."""

from typing import NamedTuple

import cv2
import numpy as np

from facedouble.media import Frame
from facedouble.surface import landmarks
from facedouble.surface.maps import ramp
from facedouble.tracking.mesh_network import SIZE, Sighting
from facedouble.tracking.recogniser import unit
from facedouble.tracking.window import transform

_LOOK = 32  # pixels across the small aligned picture by which a face is told from its neighbours
_LOOK_POINTS = np.array([[10, 11], [21, 11], [15.5, 17.5], [11, 23], [20, 23]], np.float32)


class Glimpse(NamedTuple):
    mesh: np.ndarray  # 478 × 3, shown pixels
    trust: float  # 0 to 1: how far the mesh can be believed
    light: np.ndarray  # log colour of the face's four quarters, 12 numbers


GLIMPSE = np.dtype([("mesh", "f4", (landmarks.COUNT, 3)), ("trust", "f4"), ("light", "f4", 12)])


def glimpse(frame: Frame, sighting: Sighting, look: np.ndarray, sureness: float = 1.0) -> Glimpse:
    features = sighting.mesh[np.append(landmarks.EYE_CORNERS, landmarks.MOUTH_CORNERS), :2]
    room = min(features.min(), (np.array([frame.width * frame.pixel_aspect, frame.height]) - features).min())
    # The network squeezes a face that hangs out of the frame, and guesses when it is unsure.
    inside = float(ramp(room / sighting.window.side, 0.02, 0.1))
    trust = max(inside * min(sighting.presence / 8, sureness, 1), 0.02)
    quarters = cv2.resize(look[6:28, 7:25], (2, 2), interpolation=cv2.INTER_AREA)
    return Glimpse(sighting.mesh, float(trust), np.log(quarters.ravel() + 4))


def look_of(sighting: Sighting) -> np.ndarray:
    """The face, small and aligned: float32 RGB."""
    small = _shrunk(sighting, 4)
    points = transform(sighting.window.to_cut_out(len(small)), landmarks.five_points(sighting.mesh))
    matrix = np.linalg.lstsq(np.column_stack([_LOOK_POINTS, np.ones(5)]), points, rcond=None)[0].T
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(small, matrix, (_LOOK, _LOOK), flags=flags, borderMode=cv2.BORDER_REPLICATE).astype("f4")


def pattern_of(sighting: Sighting, look: np.ndarray) -> np.ndarray:
    """A unit vector of the features and of the whole head's colours; dot products say how alike two sightings are."""
    head = _log(_shrunk(sighting, 8)[:, 3:-3].astype(np.float32))
    return np.concatenate([features_of(look), unit((head - head.mean()).ravel())]) * np.float32(0.5**0.5)


def features_of(look: np.ndarray) -> np.ndarray:
    """A unit vector of the face alone, whatever its light."""
    face = _log(look)
    return unit((face - cv2.GaussianBlur(face, (0, 0), 4))[2:-2, 3:-3].ravel())


def _log(picture: np.ndarray) -> np.ndarray:
    return np.log(picture + 0.2 * picture.mean() + 1)


def _shrunk(sighting: Sighting, times: int) -> np.ndarray:
    return cv2.resize(sighting.picture, (SIZE // times, SIZE // times), interpolation=cv2.INTER_AREA)
