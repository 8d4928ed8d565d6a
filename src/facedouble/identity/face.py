"""A face, free of the light, smile and hair of any picture that it came from."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Face:
    shape: np.ndarray  # 478 × 3, head space, at rest
    texture: np.ndarray  # size × size × 3, log colour on the surface map
    facing: np.ndarray  # a surface map of how squarely its best portrait saw each spot
    iris: np.ndarray  # log colour against the white of the eye
    coloured: bool  # False if its portraits are black and white, when only brightness means anything
    picture: np.ndarray | None = None  # its most frontal portrait, cut by `head_picture`; a made-up face has none
