"""What an engine is given and what it returns. Reading, tracking, mattes and labels are the same for all of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from facedouble.identity.face import Face
from facedouble.tracking.crop import Crop
from facedouble.tracking.track import Track


@dataclass(frozen=True)
class Role:
    """One track, and the face that it is to get."""

    track: Track
    face: Face
    keyframes: list[int]  # the frames that LivingSwap's rule or a fixed interval chose
    hiding: bool = False  # leave as little of the actor as can be, even at the cost of make-up and creases


@dataclass(frozen=True)
class Keyframe:
    """A frame whose swap was settled outside the engine, by an artist or a per-frame editor."""

    plate: Crop
    edited: Crop  # the same box, with the mesh of the face that it shows
    retouched: bool  # it may be the engine's own frame, painted on; otherwise it is wholly another tool's
    grayscale: bool  # only its structure counts, and colour comes from the plate (the supplement's section G)
    resampled: Callable[[Crop], Crop] = lambda crop: crop  # what was done to `edited` since it was drawn


@dataclass(frozen=True)
class Patch:
    """A crop with the new face in it."""

    rgb: np.ndarray  # the crop's size, working space
    matte: np.ndarray  # h × w: 1 where `rgb` may differ from the crop; compositing takes the cover out of it
    places: np.ndarray  # h × w × 2: each pixel's spot on the surface map, 0 to 1, and negative off the face


class Take(Protocol):
    """An engine at work on one role."""

    wanted: list[int]  # frames to be shown to `study` before rendering starts

    def study(self, crop: Crop) -> None: ...

    def render(self, crops: Iterator[Crop], keyframes: Iterator[Keyframe]) -> Iterator[Patch]:
        """One patch for each crop, in order. It may read ahead in both."""


class Engine(Protocol):
    name: str
    takes_keyframes: bool
    margin: float  # eye distances of the plate that its crops need around the face

    def begin(self, role: Role) -> Take: ...


@runtime_checkable
class LooksBack(Protocol):
    """An engine whose frames depend on those that it drew before."""

    def run_up(self, role: Role, numbers: Sequence[int], supplied: list[int], number: int) -> int:
        """Where to start, for frame `number` to come out as it does when all of `numbers` are rendered."""
