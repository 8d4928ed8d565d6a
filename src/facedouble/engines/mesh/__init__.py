"""The default engine: settles the new face once for each track, and takes everything that moves from the plate."""

import functools
from collections.abc import Iterator

import numpy as np

from facedouble.engines.interface import Keyframe, Patch, Role
from facedouble.engines.mesh.actor import Actor, ActorStudy
from facedouble.engines.mesh.keyed import looks_through
from facedouble.engines.mesh.look import Look, look_for
from facedouble.engines.mesh.painter import Painter
from facedouble.keyframing.choice import unrest
from facedouble.overlap import in_parallel
from facedouble.tracking.crop import MARGIN, Crop
from facedouble.tracking.unwrap import size_for

_PAINTERS = 2  # threads; with one, the encoder's threads crowd it out and then run dry
_LEAST_HORIZON = 125  # frames
_CALM_ENOUGH = 25  # frames
_KEYFRAMES_STUDIED = 6
_CALM_FRAMES_STUDIED = 8  # besides the keyframes, to average grain and passing shadows away


class MeshEngine:
    name = "mesh"
    takes_keyframes = True
    margin = MARGIN

    def begin(self, role: Role) -> "MeshTake":
        return MeshTake(role)


class MeshTake:
    def __init__(self, role: Role) -> None:
        self._role, track = role, role.track
        self._unrest = unrest(track)
        # Every frame up to the last one studied is decoded once more, so it stops as soon as it has seen enough.
        calm = np.flatnonzero(self._unrest <= np.percentile(self._unrest, 25) + 1)
        horizon = min(len(track), max(_LEAST_HORIZON, int(calm[:_CALM_ENOUGH][-1]) + 1))
        stretches = np.array_split(np.arange(horizon), min(2 * _CALM_FRAMES_STUDIED, horizon))
        calmest = [track.first + int(stretch[self._unrest[stretch].argmin()]) for stretch in stretches]
        early = [number for number in role.keyframes if number < track.first + horizon]
        chosen = sorted(early, key=self._share)[-_KEYFRAMES_STUDIED:]
        self.wanted = sorted({*chosen, *sorted(calmest, key=self._share)[-_CALM_FRAMES_STUDIED:]})
        self._study = ActorStudy(size_for(float(np.percentile(track.pose.scale, 90))))

    def _share(self, number: int) -> float:
        return float(np.exp(-min(self._unrest[number - self._role.track.first] - self._unrest.min(), 12) / 2))

    def study(self, crop: Crop) -> None:
        self._study.add(crop, self._share(crop.number))

    @functools.cached_property
    def learnt(self) -> tuple[Actor, Painter, Look]:
        """From the frames studied, which ends the study. The look is that of the role's face."""
        actor = self._study.result()
        del self._study  # its frames are many times the size of what was learnt from them
        return actor, Painter(actor), look_for(actor, self._role.face, self._role.hiding)

    def render(self, crops: Iterator[Crop], keyframes: Iterator[Keyframe]) -> Iterator[Patch]:
        actor, painter, look = self.learnt
        look_at = looks_through(keyframes, look, actor, painter)
        return in_parallel((functools.partial(painter.paint, crop, look_at(crop.number)) for crop in crops), _PAINTERS)
