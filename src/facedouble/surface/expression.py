"""A few numbers for what a face is doing, from its mesh in head space. All are in eye distances."""

from typing import NamedTuple

import numpy as np

from facedouble.surface import landmarks


class Expression(NamedTuple):
    smile: np.ndarray  # how far the corners of the mouth stand above the middle of the upper lip
    gape: np.ndarray  # between the lips
    lids: np.ndarray  # ... × 2, between the lids of each eye
    brows: np.ndarray  # above the corners of the eyes

    @classmethod
    def of(cls, shape: np.ndarray) -> "Expression":
        """For shapes of ... × 478 × 3."""
        y = shape[..., 1]
        upper_lip = y[..., landmarks.INNER_UPPER_LIP[3:6]].mean(axis=-1)
        return cls(
            smile=upper_lip - y[..., landmarks.MOUTH_CORNERS].mean(axis=-1),
            gape=y[..., landmarks.INNER_LOWER_LIP[3:6]].mean(axis=-1) - upper_lip,
            lids=(y[..., landmarks.LOWER_LIDS[:, 2:5]] - y[..., landmarks.UPPER_LIDS[:, 2:5]]).mean(axis=-1),
            brows=y[..., landmarks.EYE_CORNERS.ravel()].mean(axis=-1) - y[..., landmarks.BROWS.ravel()].mean(axis=-1),
        )

    def stacked(self) -> np.ndarray:
        """... × 5"""
        return np.stack([self.smile, self.gape, self.lids[..., 0], self.lids[..., 1], self.brows], axis=-1)
