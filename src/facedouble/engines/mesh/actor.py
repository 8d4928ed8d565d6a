"""The actor's own face, steady, on the surface map: what the new one takes the place of."""

import functools
from dataclasses import dataclass

import numpy as np

from facedouble.identity.iris import iris_colours, typical
from facedouble.identity.prior import at_rest, grin
from facedouble.surface import maps
from facedouble.surface.atlas import atlas
from facedouble.surface.expression import Expression
from facedouble.surface.pose import Pose
from facedouble.surface.regions import regions
from facedouble.tracking.crop import Crop
from facedouble.tracking.unwrap import Flat, unwrap

FINE = 0.012  # eye distances: the scale of pores, stubble, lashes and grain
COARSE = 96  # texels, for what is smooth
_USUAL_SPREAD = 0.08  # of log brightness at one spot of bare skin, from frame to frame


@dataclass(frozen=True)
class Actor:
    texture: np.ndarray  # size × size × 3, log colour
    known: np.ndarray  # size × size: 0 where the skin never showed
    roughness: np.ndarray  # size × size: the strength of fine detail in single frames, which averaging would lose
    shape: np.ndarray  # 478 × 3, head space, at rest
    smile: float  # the `grin` that is left in the texture
    lids: np.ndarray  # how far each eye is open in the texture
    iris: np.ndarray
    samples: list[Flat]  # the frames behind it, on a map COARSE wide

    @functools.cached_property
    def grain(self) -> float:
        """The plate's noise, as a share of its brightness."""
        return float(np.median(self.roughness[regions(len(self.texture)).cheeks > 0.5]))

    @functools.cached_property
    def colourful(self) -> float:
        """0 in black and white, and 1 in colour."""
        return float(maps.ramp(maps.colourfulness(self.texture, regions(len(self.texture)).cheeks), 0.08, 0.35))


class ActorStudy:
    """Gathers a few frames of one actor, and averages them."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._details: list[np.ndarray] = []
        self._samples: list[Flat] = []
        self._tones: list[np.ndarray] = []
        self._shapes: list[np.ndarray] = []
        self._shares: list[float] = []
        self._irises: list[np.ndarray] = []

    def add(self, crop: Crop, share: float) -> None:
        flat, skin = unwrap(crop, self._size), regions(self._size).skin
        # Light differs from frame to frame; with it out, the edge of a hand leaves no step in the average.
        tone = maps.local_mean(flat.log, flat.seen * skin, 0.2)
        self._details.append(flat.log - tone)
        self._samples.append(unwrap(crop, COARSE))
        self._tones.append(maps.resize(tone, COARSE))
        self._shapes.append(Pose.fit(crop.mesh, atlas().shape).to_head(crop.mesh))
        self._shares.append(share * float(maps.mean(flat.bare, skin) + 1e-3) ** 8 + 1e-20)
        self._irises += iris_colours(crop)

    @property
    def _sights(self) -> np.ndarray:
        return np.stack([sample.seen for sample in self._samples])

    def _weights(self) -> np.ndarray:
        """Per frame and spot. What few frames agree on is something passing, or a passing expression."""
        details = np.stack([maps.resize(detail @ maps.LUMA, COARSE) for detail in self._details])
        odd = np.stack([maps.blur(np.square(detail), 0.04) for detail in details - np.median(details, axis=0)])
        shares = np.array(self._shares)[:, None, None] / max(self._shares)
        return ((shares + 0.01) * (np.square(self._sights) + 1e-4) / (1 + odd / _USUAL_SPREAD**2) ** 2).astype("f4")

    def result(self) -> Actor:
        weights = self._weights()
        known = maps.resize(maps.ramp((weights * self._sights).sum(axis=0) / weights.sum(axis=0), 0.4, 0.9), self._size)
        texture = maps.resize(np.average(self._tones, axis=0, weights=self._shares).astype(np.float32), self._size)
        roughness = np.zeros_like(known)
        for detail, weight in zip(self._details, weights / weights.sum(axis=0), strict=True):
            weight = maps.resize(weight, self._size)
            grey = detail @ maps.LUMA
            texture += detail * maps.like(weight, detail)
            roughness += np.abs(grey - maps.blur(grey, FINE)) * weight
        shape = np.average(self._shapes, axis=0, weights=self._shares).astype(np.float32)
        parts = regions(self._size)
        around = maps.local_mean(texture, known * (parts.skin + 0.02), 0.04)
        return Actor(
            texture=maps.mix(around, texture, known),
            known=known,
            roughness=maps.local_mean(roughness, known * parts.surface, 0.02),
            shape=at_rest(shape),
            smile=float(grin(shape)),
            lids=Expression.of(shape).lids,
            samples=self._samples,
            iris=typical(self._irises),
        )
