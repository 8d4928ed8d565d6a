"""How much more blurred the face is on this frame than on the steady ones: by focus, motion or distance."""

import cv2
import numpy as np

from facedouble.engines.mesh.actor import COARSE, Actor
from facedouble.surface import maps
from facedouble.surface.regions import regions
from facedouble.tracking.unwrap import Flat

_BLURS = np.array([0, 0.012, 0.02, 0.03, 0.045, 0.07, 0.1, 0.15])  # eye distances
_SLACK = 2.2  # a frame may lose this much of its edges' energy to expression and pose before it counts as blurred


class FocusMeter:
    """Compares the strength of a frame's edges, across and down, with the steady face's under known blurs."""

    def __init__(self, actor: Actor) -> None:
        parts, grey = regions(COARSE), maps.resize(actor.texture, COARSE) @ maps.LUMA
        self._weight = maps.ramp(parts.inward, 0.2, 0.35) * maps.ramp(parts.from_mouth, 0.1, 0.2)
        self._weight *= maps.ramp(parts.from_eyes, 0.03, 0.08) * (
            1 - maps.grow(1 - maps.resize(actor.known, COARSE), 0.04)
        )
        self._tables = np.stack([_edges(maps.blur(grey, sigma) if sigma else grey) for sigma in _BLURS], axis=1)
        self._usual = np.minimum(np.median([self._sharpness(sample)[:, 0] for sample in actor.samples], axis=0), 1)

    def __call__(self, flat: Flat) -> np.ndarray:
        """The blur's sigma across and down, in eye distances."""
        sharpness = self._sharpness(flat) * _SLACK / self._usual[:, None]
        return np.array([np.interp(0, np.log(row), _BLURS) for row in sharpness])

    def _sharpness(self, flat: Flat) -> np.ndarray:
        """The frame's edges as a multiple of the steady face's: across and down × each blur."""
        weight = self._weight * maps.ramp(flat.seen * flat.facing, 0.3, 0.6)
        floor = 1e-6 * weight.sum() + 1e-3  # with too little face to judge by, it counts as sharp
        found = np.tensordot(_edges(flat.log @ maps.LUMA), weight, axes=2)
        return (found[:, None] + floor) / (np.tensordot(self._tables, weight, axes=2) + floor)


def _edges(grey: np.ndarray) -> np.ndarray:
    grey = cv2.GaussianBlur(grey, (3, 3), 0.6)  # less grain
    return np.square([cv2.Sobel(grey, cv2.CV_32F, 2, 0, ksize=1), cv2.Sobel(grey, cv2.CV_32F, 0, 2, ksize=1)])
