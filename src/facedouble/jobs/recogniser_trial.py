"""Tries a user's own recogniser before a job relies on it. One that is fed wrongly takes everyone for one person."""

import cv2
import numpy as np

from facedouble.errors import InputError
from facedouble.identity.synthetic import synthetic_face
from facedouble.jobs.demo_inputs import astronaut
from facedouble.surface import landmarks
from facedouble.surface.atlas import atlas
from facedouble.tracking.recogniser import SIZE, TEMPLATE, OnnxRecogniser, unit
from facedouble.tracking.unwrap import BLACK

_ASTRONAUT = np.array([[203.5, 101], [246.5, 103.5], [224, 127], [202, 140], [244, 143]])  # her five points
_MAP = 224  # texels


def try_out(recogniser: OnnxRecogniser) -> None:
    woman = _aligned(astronaut(), _ASTRONAUT)
    flat = 255 * (np.exp(synthetic_face(0, _MAP, feminine=0, age=60).texture) - BLACK)
    man = _aligned(flat.clip(0, 255).astype(np.uint8), landmarks.five_points(atlas().texels(len(flat))))
    her, mirrored, him = (unit(recogniser(picture)) for picture in (woman, woman[:, ::-1], man))
    if not her @ him < recogniser.same_person < her @ mirrored:
        raise InputError(
            f"{recogniser.path}: this recogniser can't tell faces apart. It scores two people {her @ him:.2f}, and one "
            f"person twice {her @ mirrored:.2f}. Replace or remove it."
        )


def _aligned(picture: np.ndarray, points: np.ndarray) -> np.ndarray:
    matrix = np.linalg.lstsq(np.column_stack([points, np.ones(5)]), TEMPLATE, rcond=None)[0].T
    return cv2.warpAffine(picture, matrix, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE)
