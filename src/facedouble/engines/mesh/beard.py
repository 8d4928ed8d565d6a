"""How much a beard darkens a face. It is as broad as light is, yet it must come and go with the face."""

import numpy as np

from facedouble.identity.prior import prior
from facedouble.surface import maps
from facedouble.surface.regions import regions

_ROUGHER = (1.3, 2.0)  # times the cheeks' fine detail: shadow on a chin is smooth, and hair is not


def beard_shade(texture: np.ndarray, roughness: np.ndarray) -> np.ndarray:
    """In log colour, and 0 on a bare face: size × size × 3."""
    parts = regions(len(texture))
    beyond = texture - maps.resize(prior().texture, len(texture))
    shade = maps.local_mean(beyond, parts.skin, 0.07) - maps.local_mean(beyond, parts.cheeks, 0.5)
    shade = (shade + shade[:, ::-1]) / 2
    grown = parts.beard * parts.skin * maps.ramp(parts.inward, 0.1, 0.2)
    rougher = maps.mean(roughness, grown) / (np.median(roughness[parts.cheeks > 0.5]) + 1e-4)
    darker = maps.ramp(shade @ maps.LUMA, 0.0, -0.15)
    return shade * (darker * maps.blur(parts.beard, 0.05) * maps.ramp(rougher, *_ROUGHER))[..., None]
