"""The new face's brightness: the actor's, with each band of detail exchanged for the portrait's."""

import itertools
from typing import NamedTuple

import numpy as np

from facedouble.engines.mesh.actor import COARSE, Actor
from facedouble.surface import maps
from facedouble.surface.regions import blob, regions


class _Band(NamedTuple):
    sigma: float  # eye distances: its coarse end
    cap: float  # it may be at most so many times as strong as the plate's own


# Fine bands are held to the plate's focus, which turns a pasted mask into a face. Coarse ones carry the likeness.
_BANDS = (_Band(0.007, 0.8), _Band(0.015, 1.15), _Band(0.03, 1.5), _Band(0.06, 1.9), _Band(0.12, 2.3), _Band(0.3, 2.5))
_MOST_BOOST = 1.15  # for a flat portrait in a plate of high contrast
_PLAIN = 0.75  # of a band's cap, for cheeks and forehead, where shading says more of the light than of the face
_PIGMENT = 0.7  # brows, lashes and beards keep this much of their darkness, however flat the plate's light
_AWAY = 0.33  # hair, ears and skin tone still suggest the actor, so broad features lean a little the other way
_AWAY_IN_HIDING = 0.6
_HOLLOWS = (
    0.65  # of the shading under the cheekbones is dropped: made by other lamps and a smile, it looks like bruising
)
_SIDE_LIGHT = 0.85  # a face is nearly symmetric, so this share of what is lopsided in the actor's is the light


def brightness(own: np.ndarray, own_facing: np.ndarray, actor: Actor, hiding: bool) -> np.ndarray:
    """`own` and the result are log brightness on the surface map."""
    parts, old = regions(len(own)), actor.texture @ maps.LUMA
    middle = parts.surface * actor.known * maps.ramp(parts.inward, 0.2, 0.4)
    both_sides = parts.skin * actor.known * actor.known[:, ::-1]
    hair = maps.blur(np.maximum.reduce([parts.brows, maps.ramp(parts.from_eyes, 0.08, 0.03), 0.3 * parts.beard]), 0.02)
    believed = 1 - 0.7 * _stretched(own_facing, actor) * maps.blur(parts.skin, 0.05)
    nose = blob(len(own), 0, 0.35, 0.36, 0.5)
    plain = maps.blur(parts.skin * (1 - parts.beard) * (1 - nose), 0.04)
    new = old.copy()
    for (sigma, cap), band, old_band in zip(_BANDS, _split(own), _split(old), strict=True):
        ratio = float(maps.mean(np.abs(old_band), middle) / (maps.mean(np.abs(band), middle) + 1e-6))
        gain = min(cap * ratio, max(1.0, min(ratio, _MOST_BOOST)))
        gains = believed * (gain + hair * max(_PIGMENT - gain, 0) * (sigma > 0.01))
        band = gains * band
        # A deep shadow or a patch of shine hardly moves the mean, yet the plate's light could not have made it.
        if sigma > 0.02:  # finer than this, it is a mole or a scar
            utmost = np.full_like(band, cap * _strongest(old_band, middle))
            if sigma > 0.05:
                utmost += plain * (min(_PLAIN * cap * _strongest(old_band, middle * plain), utmost.max()) - utmost)
            band = maps.mix(np.tanh(band / utmost) * utmost, band, hair)
            band *= 1 - _HOLLOWS * parts.hollows
        if sigma > 0.05:
            old_band -= _SIDE_LIGHT * maps.local_mean(old_band - old_band[:, ::-1], both_sides, 0.04) / 2
        if 0.05 < sigma < 0.2:
            old_band += (_AWAY_IN_HIDING if hiding else _AWAY) * (old_band - band) * (1 - hair)
        # Towards the edge, a portrait's broad shading is its own light falling off, and the plate's is the right one.
        new += maps.ramp(parts.inward, min(sigma, 0.1), 0.1 + 0.7 * sigma) * (band - old_band)
    return new


def _strongest(band: np.ndarray, weight: np.ndarray) -> float:
    return 1.2 * float(np.percentile(np.abs(band[weight >= 0.7 * weight.max()]), 97)) + 1e-3


def _split(grey: np.ndarray) -> list[np.ndarray]:
    parts = regions(len(grey))
    weight = np.maximum(parts.surface, parts.from_eyes < 0.05) + 1e-3
    levels = [grey, *(maps.local_mean(grey, weight, band.sigma) for band in _BANDS)]
    return [finer - coarser for finer, coarser in itertools.pairwise(levels)]


def _stretched(own_facing: np.ndarray, actor: Actor) -> np.ndarray:
    """1 where the portraits saw only at a slant what the actor turns to the camera."""
    shown = maps.blur(np.mean([sample.facing for sample in actor.samples], axis=0), 0.08)
    stretch = shown / (maps.blur(maps.resize(own_facing, COARSE), 0.08) + 0.02)
    return maps.ramp(maps.resize(stretch, len(actor.texture)), 1.1, 1.7)
