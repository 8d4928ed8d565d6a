"""The little that must be known of the actor beforehand. All else is read from each frame as it is painted."""

from dataclasses import dataclass

import numpy as np

from facedouble.identity.iris import iris_colours, typical
from facedouble.identity.prior import at_rest
from facedouble.surface import maps
from facedouble.surface.atlas import atlas
from facedouble.surface.pose import Pose
from facedouble.surface.regions import regions
from facedouble.tracking.crop import Crop
from facedouble.tracking.unwrap import unwrap

_MAP = 32  # texels, which is enough to tell colour from black and white
_COLOURFUL = (0.08, 0.35)  # the spread between the cheeks' channels, in log colour


@dataclass(frozen=True)
class Actor:
    shape: np.ndarray  # 478 × 3, head space, at rest
    iris: np.ndarray
    colourful: float  # 0 in black and white, and 1 in colour


class ActorStudy:
    """Averages a few calm frames."""

    def __init__(self) -> None:
        self._shapes: list[np.ndarray] = []
        self._shares: list[float] = []
        self._spreads: list[float] = []
        self._irises: list[np.ndarray] = []

    def add(self, crop: Crop, share: float) -> None:
        flat, parts = unwrap(crop, _MAP), regions(_MAP)
        self._shapes.append(Pose.fit(crop.mesh, atlas().shape).to_head(crop.mesh))
        # The mesh of a partly covered face is partly a guess.
        self._shares.append(share * float(maps.mean(flat.bare, parts.skin) + 1e-3) ** 8 + 1e-20)
        self._spreads.append(maps.colourfulness(flat.log, parts.cheeks))
        self._irises += iris_colours(crop)

    def result(self) -> Actor:
        shape = np.average(self._shapes, axis=0, weights=self._shares).astype(np.float32)
        return Actor(at_rest(shape), typical(self._irises), float(maps.ramp(np.median(self._spreads), *_COLOURFUL)))
