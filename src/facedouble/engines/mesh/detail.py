"""The portrait's finest detail, such as brow hairs and stubble, held to the focus of each frame."""

import cv2
import numpy as np

from facedouble.engines.mesh.planes import SIZE
from facedouble.surface import atlas, landmarks, maps
from facedouble.surface.regions import regions
from facedouble.tracking.crop import Crop
from facedouble.tracking.unwrap import to_log

# Focus is judged in a window from the brows to the nose, at a fixed number of pixels to an eye distance.
_WINDOW, _UNIT, _ABOVE_EYES = (208, 128), 128, 0.4
_MOST_GAIN = np.array([1.0, 0.8], np.float32)  # of each band; more would sharpen the portrait's own noise
_RESOLVED = np.array([[40, 75], [80, 150]])  # pixels to an eye distance over which each band stops shimmering
_MOOD = 0.92  # of the lines where the portrait may frown or smile are left out
_SHINE = 0.05  # log brightness. Fine dark lines are hairs and creases, but fine bright ones are the portrait's lamps


class Detail:
    """Two octaves of log brightness: the one just finer than the networks' maps, and all that is finer still."""

    def __init__(self, texture: np.ndarray) -> None:
        grey, size = texture @ maps.LUMA, len(texture)
        coarse, middle = (maps.resize(maps.resize(grey, min(side, size)), size) for side in (SIZE, 2 * SIZE))
        parts = regions(size)
        bands = np.dstack([middle - coarse, grey - middle])
        bands = np.where(bands > 0, _SHINE * np.tanh(bands / _SHINE), bands)
        own = maps.ramp(parts.from_eyes, 0.01, 0.05) * maps.ramp(parts.from_mouth, 0.02, 0.06)
        bands *= (own * (1 - _MOOD * parts.moody))[..., None]
        self.bands = bands - maps.resize(maps.resize(bands, SIZE // 2), size)
        eyes = atlas.atlas().texels(size)[landmarks.EYE_CORNERS].mean(axis=1)
        self._strengths = _strengths(_window(grey, eyes, size / atlas.SPAN))

    def gains(self, crop: Crop) -> np.ndarray:
        """For each band, the gain that makes it as strong as this frame's own."""
        unit = float(landmarks.eye_distance(crop.mesh))
        window = _window(crop.rgb, crop.pixels(crop.mesh)[landmarks.EYE_CORNERS, :2].mean(axis=1), unit)
        ratios = _strengths(to_log(window @ maps.LUMA)) / self._strengths
        return np.minimum(ratios, _MOST_GAIN) * maps.ramp(unit, *_RESOLVED.T)


def _window(picture: np.ndarray, eyes: np.ndarray, unit: float) -> np.ndarray:
    """`eyes` is their centres, and `unit` the pixels to an eye distance."""
    across = eyes[1] - eyes[0]
    cos, sin = across / (np.linalg.norm(across) + 1e-6) * unit / _UNIT
    turn = np.array([[cos, -sin], [sin, cos]])
    matrix = np.column_stack([turn, eyes.mean(axis=0) - turn @ [_WINDOW[0] / 2, _ABOVE_EYES * _UNIT]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, matrix, _WINDOW, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _strengths(grey: np.ndarray) -> np.ndarray:
    middle = cv2.GaussianBlur(grey, (5, 5), 0.8)
    coarse = cv2.GaussianBlur(middle, (7, 7), 1.4)
    sums = [cv2.norm(finer, coarser, cv2.NORM_L1) for finer, coarser in ((middle, coarse), (grey, middle))]
    return np.array(sums, np.float32) / grey.size + 1e-4
