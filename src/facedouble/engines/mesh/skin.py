"""Works out, once for a track, what the new face looks like with this actor's skin tone, light and make-up."""

import itertools
import math
from dataclasses import replace

import cv2
import numpy as np

from facedouble.engines.mesh.actor import COARSE, FINE, Actor
from facedouble.engines.mesh.beard import beard_shade
from facedouble.engines.mesh.shape import Reshaping
from facedouble.identity.face import Face
from facedouble.identity.prior import prior
from facedouble.surface import atlas, maps
from facedouble.surface.regions import Regions, blob, regions
from facedouble.tracking.unwrap import BLACK
from facedouble.tune import K

_BANDS = (0.007, 0.015, 0.03, 0.06, 0.12, 0.3)  # eye distances: the borders between bands of detail
_HUE_REACH = 0.08


def skin_for(actor: Actor, face: Face, reshaping: Reshaping, hiding: bool) -> np.ndarray:
    """Log colour on the surface map."""
    size = len(actor.texture)
    parts, usual = regions(size), maps.resize(prior().texture, size)
    own = maps.resize(face.texture, size) + (maps.resize(prior().smile_texture, size) * actor.smile)[..., None]
    own = usual + K("car", 1) * (own - usual)
    own_grey = own @ maps.LUMA
    # From here on the actor is clean-shaven, but for the edge, which has to meet the beard under the jaw.
    shaved = K("shave", 0.9) * beard_shade(actor.texture, actor.roughness) * maps.ramp(parts.inward, -0.05, 0.2)[..., None]
    grown = K("grow", 0.5) * beard_shade(own, np.abs(own_grey - maps.blur(own_grey, FINE))) @ maps.LUMA
    actor = replace(actor, texture=actor.texture - shaved)
    old_grey = actor.texture @ maps.LUMA
    grey = _brightness(own_grey, old_grey, actor)
    own_hues = maps.hues(own if face.coloured else usual)
    new = grey[..., None] + _hues(own_hues, maps.hues(actor.texture), grey, old_grey, actor)
    if not hiding:
        new = _with_make_up(new, actor, usual, parts)
    return _under_white(_relit(new, replace(actor, texture=actor.texture + grown[..., None]), reshaping), actor.texture)


def _under_white(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    """A camera rolls its highlights off, so skin that is bright already has little room to get brighter."""
    tone = maps.blur(old, 0.1)
    room = np.maximum(math.log(1 + BLACK) - tone.max(axis=2), 0.12) * K("room", 1)
    over = np.maximum((new - tone) @ maps.LUMA, 0)
    return new - (over - room * np.tanh(over / room))[..., None]


def _bands(grey: np.ndarray) -> list[np.ndarray]:
    parts = regions(len(grey))
    weight = np.maximum(parts.surface, parts.from_eyes < 0.05) + 1e-3
    levels = [grey, *(maps.local_mean(grey, weight, sigma) for sigma in _BANDS)]
    return [finer - coarser for finer, coarser in itertools.pairwise(levels)]


def _brightness(own: np.ndarray, old: np.ndarray, actor: Actor) -> np.ndarray:
    """The actor's, with each band of detail exchanged for the face's at about the plate's focus and contrast."""
    parts = regions(len(own))
    weight = parts.surface * actor.known * maps.ramp(parts.inward, 0.2, 0.4)
    both = parts.skin * actor.known * actor.known[:, ::-1]
    new = old.copy()
    hair = np.maximum.reduce([parts.brows, maps.ramp(parts.from_eyes, 0.08, 0.03), K("pb", 0.3) * parts.beard])
    pigment = maps.blur(hair, 0.02)
    for i, (sigma, band, old_band) in enumerate(zip(_BANDS, _bands(own), _bands(old), strict=True)):
        ratio = float(maps.mean(np.abs(old_band), weight) / (maps.mean(np.abs(band), weight) + 1e-6))
        gain = min(
            K(f"c{i}", (0.8, 1.15, 1.5, 1.9, 2.3, 2.5)[i]) * ratio, max(K("base", 1.0), min(ratio, K("boost", 1.4)))
        )
        # Brows, lashes and beards are dark by their pigment, however flat the light is.
        gain = gain + pigment * max(K("pig", 0.7) - gain, 0) * (sigma > 0.01)
        if sigma > 0.05:  # a face is nearly symmetric, so what is broadly lopsided in the actor's is the light
            old_band = old_band - K("lop", 0.7) * maps.local_mean(old_band - old_band[:, ::-1], both, 0.04) / 2
        # Towards the edge, a portrait's broad shading is its own light falling off, and the plate's is the right one.
        inner = maps.ramp(parts.inward, min(sigma, 0.1), min(0.1 + K("fall", 1.5) * sigma, K("fallm", 0.45)))
        new += inner * (gain * band - old_band * (1 + K("anti", 0) * (sigma > 0.02)))
    return new


def _hues(own: np.ndarray, old: np.ndarray, grey: np.ndarray, old_grey: np.ndarray, actor: Actor) -> np.ndarray:
    """The plate's colours, which deepen in the new shadows as they did in the old, and a little of the face's."""
    parts = regions(len(own))
    plain = parts.skin * actor.known
    old_shade = old_grey - maps.local_mean(old_grey, plain, _HUE_REACH)
    tone, own = (
        maps.local_mean(old, plain, _HUE_REACH),
        maps.blur(own - maps.local_mean(own, parts.skin, _HUE_REACH), 0.008),
    )
    deepening = maps.mean((old - tone) * old_shade[..., None], plain) / (maps.mean(old_shade**2, plain) + 1e-4)
    shade = np.clip(grey - maps.local_mean(grey, plain, _HUE_REACH), -0.5, 0.3)
    own = own - shade[..., None] * maps.mean(own * shade[..., None], parts.skin) / (
        maps.mean(shade**2, parts.skin) + 1e-4
    )
    # No stronger than the plate's own differences of hue, of which black and white has none.
    features = parts.surface * (0.2 + parts.lips)
    strengths = [float(maps.mean(np.abs(hues), features).sum()) for hues in (maps.blur(old - tone, 0.008), own)]
    own *= min(1.0, K("hue", 1.0) * strengths[0] / (strengths[1] + 1e-6))
    return maps.mix(old, tone + K("deep", 0.5) * deepening * shade[..., None] + own, maps.ramp(parts.inward, 0.05, 0.25))


def _relit(new: np.ndarray, actor: Actor, reshaping: Reshaping) -> np.ndarray:
    """Brings the broadest light and colour back to what the plate has where each spot now lies."""
    size = len(new)
    parts = regions(COARSE)
    moved = atlas.vertices(actor.shape + reshaping.offsets) - atlas.vertices(actor.shape)
    at = atlas.spread(
        atlas.atlas().texels(COARSE) + K("mv", 1) * moved[:, :2] * (COARSE / atlas.SPAN), COARSE
    )
    there = cv2.remap(maps.resize(np.exp(actor.texture), COARSE), at[..., 0], at[..., 1], cv2.INTER_LINEAR)
    small, gain = maps.resize(np.exp(new), COARSE), np.zeros((COARSE, COARSE, 3), np.float32)
    weight, inner = parts.surface * maps.resize(actor.known, COARSE), maps.ramp(parts.inward, 0.0, 0.3)[..., None]
    wanted = maps.local_mean(there, weight, K("backs", 0.2))
    for _ in range(int(K("it", 1))):
        gain += (
            np.float32(K("back", 0.8))
            * inner
            * np.log(wanted / maps.local_mean(small * np.exp(gain), weight, K("backs", 0.2)))
        )
    grey = (gain @ maps.LUMA)[..., None]
    return new + maps.resize(K("bl", 1.1) * grey + K("bc", 1.2) * (gain - grey), size)


def _with_make_up(new: np.ndarray, actor: Actor, usual: np.ndarray, parts: Regions) -> np.ndarray:
    """Keeps the actor's colour wherever it is one that bare skin and lips don't have."""
    beyond = actor.texture - usual
    beyond -= maps.local_mean(beyond, parts.skin * actor.known, 0.2)
    strange = np.linalg.norm(maps.blur(maps.hues(beyond), 0.02), axis=2) * maps.ramp(beyond @ maps.LUMA, -1.4, -0.9)
    painted = maps.ramp(strange, 0.2, 0.33) * parts.surface * (1 - parts.brows) * (1 - maps.grow(parts.lips, 0.05))
    painted *= 1 - blob(len(new), 0.12, 0.66, 0.22, 0.1)  # nostrils glow red
    lipstick = maps.ramp(float(maps.mean(np.linalg.norm(maps.hues(beyond), axis=2), parts.lips)), 0.22, 0.35)
    painted = maps.blur(np.maximum(maps.grow(painted, 0.01), lipstick * maps.grow(parts.lips, 0.02)), 0.012)
    return new + painted[..., None] * maps.local_mean(actor.texture - new, parts.surface + 1e-3, 0.015)
