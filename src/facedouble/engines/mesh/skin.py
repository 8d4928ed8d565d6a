"""Works out, once for a track, what the new face looks like with this actor's skin tone, light and make-up."""

import math
from dataclasses import replace

import cv2
import numpy as np

from facedouble.engines.mesh.actor import COARSE, FINE, Actor
from facedouble.engines.mesh.beard import beard_shade
from facedouble.engines.mesh.brightness import brightness
from facedouble.engines.mesh.colour import hues, with_make_up
from facedouble.engines.mesh.shape import Reshaping
from facedouble.identity.face import Face
from facedouble.identity.prior import prior
from facedouble.surface import atlas, maps
from facedouble.surface.regions import regions
from facedouble.tracking.unwrap import BLACK

_LIGHT = 0.19  # eye distances; whatever is broader belongs to the plate
_LIGHT_IN_HIDING = 0.5  # broad shading is the actor's bones as well as the light
_SHAVED, _GROWN = 0.9, 0.3  # the shares of a beard's broad darkness that go with the actor and come with the face


def skin_for(actor: Actor, face: Face, reshaping: Reshaping, hiding: bool) -> np.ndarray:
    """Log colour on the surface map."""
    size = len(actor.texture)
    own = maps.resize(face.texture, size) + (maps.resize(prior().smile_texture, size) * actor.smile)[..., None]
    own_grey = own @ maps.LUMA
    # From here on the actor is clean-shaven, but for the edge, which has to meet the beard under the jaw.
    shaved = beard_shade(actor.texture, actor.roughness) * maps.ramp(regions(size).inward, -0.05, 0.2)[..., None]
    actor = replace(actor, texture=actor.texture - _SHAVED * shaved)
    grown = beard_shade(own, np.abs(own_grey - maps.blur(own_grey, FINE))) @ maps.LUMA

    grey = brightness(own_grey, face.facing, actor, hiding)
    new = grey[..., None] + hues(own if face.coloured else maps.resize(prior().texture, size), grey, actor)
    if not hiding:
        new = with_make_up(new, actor)
    new = _relit(
        new, actor.texture + _GROWN * grown[..., None], actor, reshaping, _LIGHT_IN_HIDING if hiding else _LIGHT
    )
    return _under_white(new, actor.texture)


def _relit(new: np.ndarray, old: np.ndarray, actor: Actor, reshaping: Reshaping, sigma: float) -> np.ndarray:
    """Brings the broadest light and colour back to what `old` has where each spot now lies."""
    parts = regions(COARSE)
    moved = atlas.vertices(actor.shape + reshaping.offsets) - atlas.vertices(actor.shape)
    at = atlas.spread(atlas.atlas().texels(COARSE) + moved[:, :2] * (COARSE / atlas.SPAN), COARSE)
    there = cv2.remap(maps.resize(np.exp(old), COARSE), at[..., 0], at[..., 1], cv2.INTER_LINEAR)
    weight = parts.surface * maps.resize(actor.known, COARSE) + 1e-4
    wanted, found = (maps.local_mean(one, weight, sigma) for one in (there, maps.resize(np.exp(new), COARSE)))
    gain = np.log((wanted + 1e-4) / found) * maps.ramp(parts.inward, 0.0, 0.3)[..., None]
    return new + maps.resize(gain, len(new))


def _under_white(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    """A camera rolls its highlights off, so skin that is bright already has little room to get brighter."""
    tone = maps.blur(old, 0.1)
    room = np.maximum(math.log(1 + BLACK) - np.maximum.reduce(cv2.split(tone)), 0.12)
    over = np.maximum((new - tone) @ maps.LUMA, 0)
    return new - (over - room * np.tanh(over / room))[..., None]
