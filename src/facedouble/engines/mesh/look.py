"""Everything about the new face that does not move: what the painter carries from frame to frame."""

from dataclasses import dataclass, replace

import numpy as np

from facedouble.engines.mesh.actor import Actor
from facedouble.engines.mesh.detail import Detail
from facedouble.engines.mesh.eyes import iris_gain
from facedouble.engines.mesh.networks import Reading, read_face
from facedouble.engines.mesh.shape import Reshaping
from facedouble.identity.face import Face
from facedouble.surface import maps


@dataclass(frozen=True, eq=False)
class Retouch:
    """What a supplied keyframe adds, on the surface map."""

    paint: np.ndarray  # size × size × 3: a change of log colour, on top of everything
    replaced: np.ndarray  # size × size: 1 where that is all of another tool's face, so that ours is left out
    erased: np.ndarray  # size × size: how much of the frame's own features is smoothed away beneath it

    @classmethod
    def of_paint(cls, paint: np.ndarray) -> "Retouch":
        nowhere = np.zeros(paint.shape[:2], np.float32)
        return cls(paint, nowhere, nowhere)


@dataclass(frozen=True, eq=False)
class Look:
    reading: Reading
    detail: Detail
    hiding: bool
    reshaping: Reshaping
    iris_gain: np.ndarray
    retouch: Retouch | None = None

    @classmethod
    def of(cls, actor: Actor, face: Face, hiding: bool) -> "Look":
        iris = iris_gain(actor.iris, face.iris, face.coloured * actor.colourful)
        return cls(read_face(face), Detail(face.texture), hiding, Reshaping.between(actor.shape, face.shape), iris)

    def towards(self, other: "Look", share: float, shares: np.ndarray) -> "Look":
        """Part of the way to another look of the same face: `share` for the shape, and `shares` texel by texel."""
        one, two = self.reshaping, other.reshaping
        none = Retouch.of_paint(np.zeros((*shares.shape, 3), np.float32))
        layers = zip(*(vars(look.retouch or none).values() for look in (self, other)), strict=True)
        return replace(
            self,
            reshaping=Reshaping(
                one.offsets + share * (two.offsets - one.offsets), one.opening + share * (two.opening - one.opening)
            ),
            iris_gain=self.iris_gain + share * (other.iris_gain - self.iris_gain),
            retouch=Retouch(*(maps.mix(ours, theirs, shares) for ours, theirs in layers)),
        )
