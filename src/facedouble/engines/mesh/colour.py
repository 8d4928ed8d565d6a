"""The new face's colour, which is mostly the plate's: its skin tone, its light and its make-up."""

import numpy as np

from facedouble.engines.mesh.actor import Actor
from facedouble.identity.prior import prior
from facedouble.surface import maps
from facedouble.surface.regions import blob, regions

_REACH = 0.08  # eye distances; colour broader than this is the plate's
_DEEPENING = 0.6  # skin grows more saturated in its own shadow, by this much for each unit of log brightness
_PAINT = (0.2, 0.33)  # departures from the usual face's hue, in log colour, that bare skin does not have
_LIPSTICK = (0.22, 0.35)


def _nostrils(size: int) -> np.ndarray:
    return blob(size, 0.12, 0.66, 0.22, 0.1)


def hues(own: np.ndarray, grey: np.ndarray, actor: Actor) -> np.ndarray:
    """For a face of log colour `own` drawn with log brightness `grey`: the plate's hues, and the finest of its own."""
    parts, old, old_grey = regions(len(own)), maps.hues(actor.texture), actor.texture @ maps.LUMA
    plain = parts.skin * actor.known
    plain *= maps.ramp(old_grey - maps.local_mean(old_grey, plain, 0.15), -0.3, -0.1) + 0.01  # not hair
    tone = maps.local_mean(old, plain, _REACH)
    shade = np.clip(grey - maps.local_mean(grey, plain, _REACH), -0.5, 0.3)

    deepening = 1 - _DEEPENING * np.minimum(shade, 0) * (1 - parts.brows) * (1 - 0.5 * parts.beard)

    detail = maps.hues(maps.blur(own - maps.local_mean(own, parts.skin, _REACH), 0.008))
    detail -= (
        shade[..., None] * maps.mean(detail * shade[..., None], parts.skin) / (maps.mean(shade**2, parts.skin) + 1e-4)
    )
    bare = parts.skin * np.maximum(1 - parts.beard, parts.hollows)
    dark_parts = np.maximum(parts.brows, _nostrils(len(own)))
    detail *= (1 - dark_parts * maps.ramp(shade, -0.4, -0.1))[..., None]  # brows and nostrils, if they are dark
    detail *= (1 - 0.6 * bare - 0.3 * parts.hollows)[..., None]  # on bare skin, most of it is reflected light
    # No stronger than the plate's own differences of hue, of which black and white has none.
    features = parts.surface * (0.2 + parts.lips)
    allowed, strength = (
        float(maps.mean(np.abs(one), features).sum()) for one in (maps.blur(old - tone, 0.008), detail)
    )
    detail *= min(1.0, allowed / (strength + 1e-6))
    return maps.mix(old, tone * deepening[..., None] + detail, maps.ramp(parts.inward, 0.05, 0.25))


def with_make_up(new: np.ndarray, actor: Actor) -> np.ndarray:
    """Keeps the actor's colour wherever it is one that bare skin and lips don't have."""
    parts = regions(len(new))
    beyond = actor.texture - maps.resize(prior().texture, len(new))
    beyond -= maps.local_mean(beyond, parts.skin * actor.known, 0.2)
    strange = np.linalg.norm(maps.blur(maps.hues(beyond), 0.02), axis=2) * maps.ramp(beyond @ maps.LUMA, -1.4, -0.9)
    painted = maps.ramp(strange, *_PAINT) * parts.surface * (1 - parts.brows) * (1 - maps.grow(parts.lips, 0.05))
    painted *= 1 - _nostrils(len(new))  # they glow red
    lipstick = maps.ramp(float(maps.mean(np.linalg.norm(maps.hues(beyond), axis=2), parts.lips)), *_LIPSTICK)
    painted = maps.blur(np.maximum(maps.grow(painted, 0.01), lipstick * maps.grow(parts.lips, 0.02)), 0.012)
    painted *= actor.colourful  # in black and white, lips that lack the usual red are not painted
    return new + painted[..., None] * maps.local_mean(actor.texture - new, parts.surface + 1e-3, 0.015)
