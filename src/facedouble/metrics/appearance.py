"""Light and flicker, measured on the surface map."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from facedouble.surface import atlas, maps
from facedouble.surface.regions import regions
from facedouble.tracking.crop import Crop
from facedouble.tracking.unwrap import unwrap

LIGHT_MAP = 48  # texels; nine harmonics need no more
FLICKER_MAP = 96  # a texel is a thirtieth of an eye distance, so a wobble of a pixel or two shows

_RIDGE = 1e-4  # a face shows half of all normals at most, which leaves some harmonics ill fixed
_LEAST_WEIGHT = 1e-3  # of a hidden texel, so that a wholly covered face still has a light


def harmonics(normals: np.ndarray) -> np.ndarray:
    """The nine real spherical harmonics up to order 2, unnormalised: ... × 9."""
    x, y, z = np.moveaxis(normals, -1, 0)
    return np.stack([np.ones_like(x), x, y, z, x * y, x * z, y * z, x * x - y * y, 3 * z * z - 1], axis=-1)


@dataclass(frozen=True)
class Light:
    coefficients: np.ndarray  # 9 × 3: the harmonics' share in each channel's log colour
    basis: np.ndarray  # map × map × 9, on the face that it was fitted to
    weight: np.ndarray  # map × map: the skin that it was fitted to

    @classmethod
    def fit(cls, crop: Crop) -> Self:
        flat = unwrap(crop, LIGHT_MAP)
        weight = regions(LIGHT_MAP).skin * (flat.seen + _LEAST_WEIGHT)
        basis = harmonics(atlas.spread(atlas.normals(atlas.vertices(crop.mesh)), LIGHT_MAP)[..., :3])
        rows = basis.reshape(-1, 9).astype(np.float64)
        weighted = rows.T * (weight.ravel() / weight.sum())
        ridge = np.diag([0, *[_RIDGE] * 8])
        return cls(np.linalg.solve(weighted @ rows + ridge, weighted @ flat.log.reshape(-1, 3)), basis, weight)

    @property
    def shading(self) -> np.ndarray:
        """map × map × 3, log colour."""
        return self.basis @ self.coefficients


def light_error(plate: Light, swapped: Light) -> float:
    """How differently they shade the plate's face: the coefficients' distance in a basis orthonormal on it."""
    return root_mean_square(plate.basis @ (swapped.coefficients - plate.coefficients), plate.weight)


@dataclass(frozen=True)
class Edit:
    """What a swap did to one frame. On the surface map it holds still, however the head moves or the light changes."""

    change: np.ndarray  # map × map × 3, log colour
    weight: np.ndarray

    @classmethod
    def between(cls, plate: Crop, swapped: Crop) -> Self:
        """Both crops have the plate's mesh: the swap's own would follow its wobble, and hide it."""
        before = unwrap(plate, FLICKER_MAP)
        weight = regions(FLICKER_MAP).surface * (before.seen + _LEAST_WEIGHT)
        return cls(unwrap(swapped, FLICKER_MAP).log - before.log, weight)


def flicker(earlier: Edit, later: Edit) -> float:
    return root_mean_square(later.change - earlier.change, np.minimum(earlier.weight, later.weight))


def root_mean_square(picture: np.ndarray, weight: np.ndarray) -> float:
    return float(np.sqrt(maps.mean(np.square(picture), weight).mean()))
