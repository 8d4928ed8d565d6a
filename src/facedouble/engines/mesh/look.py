"""Everything about the new face that does not move: what the painter carries from frame to frame."""

from dataclasses import dataclass

import numpy as np

from facedouble.engines.mesh.actor import Actor
from facedouble.engines.mesh.eyes import iris_gain
from facedouble.engines.mesh.shape import Reshaping
from facedouble.engines.mesh.skin import skin_for
from facedouble.identity.face import Face
from facedouble.surface import maps
from facedouble.surface.regions import regions

_FOLLOW, _FOLLOW_IN_HIDING = 0.8, 0.3  # the creases of an expression are the actor's too
_FURTHER = 0.4  # in hiding, the shape goes on by this much past the new face, away from the actor
_BUSY = 0.022  # the strength of edges, in log brightness, at which only half as much is followed
_EYE_SHADE = (-0.25, 0.05)  # in log brightness; an eye that is lightened seems to glow


@dataclass(frozen=True, eq=False)
class Look:
    reshaping: Reshaping
    skin: np.ndarray  # size × size × 3, log colour
    follow: np.ndarray  # size × size: how much of the plate's departure from the actor's steady face shows
    iris_gain: np.ndarray
    paint: np.ndarray | None = None  # size × size × 3: an artist's change of log colour, on top of everything

    @classmethod
    def of(cls, actor: Actor, reshaping: Reshaping, skin: np.ndarray, follow: np.ndarray, iris: np.ndarray) -> "Look":
        """With the eyes left to the plate, but in the shade of the new brow."""
        parts = regions(len(skin))
        eyes = maps.ramp(parts.from_eyes - maps.distance(1 - parts.eyes), 0.02, -0.004)
        shade = maps.local_mean((skin - actor.texture) @ maps.LUMA, eyes, 0.06).clip(*_EYE_SHADE)
        shaded = actor.texture + shade[..., None]
        return cls(reshaping, maps.mix(skin, shaded, eyes), np.maximum(follow, eyes), iris)

    def towards(self, other: "Look", share: float, shares: np.ndarray) -> "Look":
        """Part of the way to another look: `share` for the shape, and `shares` texel by texel."""
        one, two = self.reshaping, other.reshaping
        paints = [np.zeros_like(self.skin) if look.paint is None else look.paint for look in (self, other)]
        return Look(
            Reshaping(
                one.offsets + share * (two.offsets - one.offsets), one.opening + share * (two.opening - one.opening)
            ),
            self.skin if self.skin is other.skin else maps.mix(self.skin, other.skin, shares),
            self.follow if self.follow is other.follow else maps.mix(self.follow, other.follow, shares),
            self.iris_gain + share * (other.iris_gain - self.iris_gain),
            None if self.paint is None and other.paint is None else maps.mix(paints[0], paints[1], shares),
        )


def look_for(actor: Actor, face: Face, hiding: bool) -> Look:
    reshaping = Reshaping.between(actor.shape, face.shape + hiding * _FURTHER * (face.shape - actor.shape))
    follow = plainness(actor) * (_FOLLOW_IN_HIDING if hiding else _FOLLOW)
    iris = iris_gain(actor.iris, face.iris, face.coloured * actor.colourful)
    return Look.of(actor, reshaping, skin_for(actor, face, reshaping, hiding), follow, iris)


def plainness(actor: Actor) -> np.ndarray:
    """0 near the actor's own sharp features: the mesh never lies exactly on the skin, so their ghost would show."""
    grey = actor.texture @ maps.LUMA
    edges = maps.blur(np.abs(maps.blur(grey, 0.008) - maps.blur(grey, 0.03)), 0.02)
    busy = maps.blur(maps.grow(np.maximum(edges, 1.5 * (actor.roughness - actor.grain)), 0.02), 0.02)
    return 1 / (1 + np.square(busy / _BUSY))
