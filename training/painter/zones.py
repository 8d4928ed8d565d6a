"""The parts of the surface map that the painter treats differently, each from 0 to 1."""

import numpy as np
import torch

from facedouble.engines.mesh.planes import SIZE
from facedouble.surface import atlas, maps
from facedouble.surface.regions import blob, regions
from training.painter.octaves import as_map, pooled

_parts, (_x, _y) = regions(SIZE), atlas.coordinates(SIZE)

# At the map's full size.
LIPS = as_map(maps.ramp(maps.distance(_parts.lips + (_parts.from_mouth == 0)), 0.06, -0.01))
MOODY = as_map(_parts.moody)
NOSTRILS = as_map(maps.blur(blob(SIZE, 0.07, 0.665, 0.29, 0.125), 0.025))
OFF_EYES = as_map(maps.ramp(_parts.from_eyes, 0.0, 0.018))
BROWS = as_map(maps.ramp(maps.blur(_parts.brows, 0.05), 0.7, 0.9))

# At a quarter of it.
_features = _parts.brows + maps.ramp(_parts.from_eyes, 0.22, 0.12) + blob(SIZE, 0, 0.5, 0.36, 0.3) + 0.1 * _parts.beard
PLAIN = pooled(as_map(maps.blur(_parts.skin * (1 - _features.clip(0, 1)), 0.03)), 2)
NEAR_BROWS = pooled(as_map(maps.blur(maps.grow(_parts.brows, 0.06), 0.04)), 2)
FOREHEAD = pooled(as_map(maps.ramp(maps.distance(_parts.brows > 0.5), 0.0, 0.22) * maps.ramp(_y, -0.35, -0.55)), 2)
_folds = maps.blur(np.maximum(blob(SIZE, 0.45, 0.72, 0.13, 0.18), blob(SIZE, 0.58, 0.95, 0.14, 0.25)), 0.04)
CREASES = pooled(as_map(np.maximum(_parts.moody, _folds)), 2)  # those of a frown, a smile or a sob
BRIDGE = pooled(as_map((abs(_x) < 0.15) * (abs(_y + 0.03) < 0.2)), 2)  # of spectacles
RIMS = pooled(as_map(maps.ramp(_parts.from_eyes, 0.06, 0.14) * maps.ramp(_parts.from_eyes, 0.55, 0.4) * (_y > -0.1)), 2)
FRONTAL = pooled(as_map(atlas.spread(atlas.facing(atlas.vertices(atlas.atlas().shape))[:, None], SIZE)[..., 0]), 2)
ABOVE_BROWS = pooled(as_map(maps.ramp(_y, -0.5, -0.8)), 2)
INNER = [pooled(as_map(maps.ramp(_parts.inward, 0.0, width)), 2) for width in (0.16, 0.32)]  # for the broad octaves
_beards, _sides = (blob(SIZE, 0.12, 0.8, 0.4, 0.12), _parts.beard * maps.ramp(_y, 1.0, 1.2)), (_x < 0, _x >= 0)
BEARDS = pooled(torch.cat([as_map(maps.blur(maps.grow(zone, 0.08), 0.04)) for zone in _beards], 1), 2)  # lip and jaw
_samples = [_parts.cheeks * side for side in _sides] + [
    zone * _parts.skin * side for side in _sides for zone in _beards
]
BEARD_SAMPLES = pooled(torch.cat([as_map(zone) for zone in _samples], 1), 2)  # each cheek, then each side's `BEARDS`
