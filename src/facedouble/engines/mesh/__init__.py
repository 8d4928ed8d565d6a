"""The default engine: reshapes each frame's own face, and repaints it as a small network says."""

import functools
from collections.abc import Iterator

import numpy as np

from facedouble.engines.interface import Keyframe, Patch, Role
from facedouble.engines.mesh.actor import Actor, ActorStudy
from facedouble.engines.mesh.keyed import looks_through
from facedouble.engines.mesh.look import Look
from facedouble.engines.mesh.painter import paint
from facedouble.keyframing.choice import unrest
from facedouble.overlap import in_parallel
from facedouble.tracking.crop import MARGIN, Crop

_PAINTERS = 2  # threads; with one, the encoder's threads crowd it out and then run dry
_LEAST_HORIZON = 125  # frames
_CALM_ENOUGH = 25  # frames
_KEYFRAMES_STUDIED = 6
_CALM_FRAMES_STUDIED = 8  # besides the keyframes, to average the mesh's errors and passing hands away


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
        self._study = ActorStudy()

    def _share(self, number: int) -> float:
        return float(np.exp(-min(self._unrest[number - self._role.track.first] - self._unrest.min(), 12) / 2))

    def study(self, crop: Crop) -> None:
        self._study.add(crop, self._share(crop.number))

    @functools.cached_property
    def learnt(self) -> tuple[Actor, Look]:
        """From the frames studied. The look is that of the role's face."""
        actor = self._study.result()
        return actor, Look.of(actor, self._role.face, self._role.hiding)

    def render(self, crops: Iterator[Crop], keyframes: Iterator[Keyframe]) -> Iterator[Patch]:
        actor, look = self.learnt
        look_at = looks_through(keyframes, look, actor, self._role.track)
        return in_parallel((functools.partial(paint, crop, look_at(crop.number)) for crop in crops), _PAINTERS)
