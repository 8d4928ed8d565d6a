"""Draws single frames in any order, and for any casting, with each track studied only once."""

import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from facedouble.engines.interface import Keyframe, Patch, Role
from facedouble.engines.mesh import MeshEngine, MeshTake
from facedouble.engines.mesh.keyed import looks_through
from facedouble.engines.mesh.look import Look
from facedouble.engines.mesh.painter import paint
from facedouble.jobs.rendering.part import Drawn, Part
from facedouble.jobs.rendering.renderer import Renderer, Shoot
from facedouble.jobs.workshop import Workshop
from facedouble.media import Frame, Plate
from facedouble.tracking.crop import Crop
from facedouble.tracking.track import Person, Track

MOST_STUDIED = 12  # tracks that are remembered
# Frames. With none, a third of those with a hand in front differ from the render; each costs 8 ms a face at 1080p.
_COVER_RUN_UP = 3


class Stage(MeshEngine):
    """The mesh engine, with takes that play whichever part their track has now."""

    def __init__(self, plate: Plate, everyone: list[Person], workshop: Workshop) -> None:
        self._plate, self._everyone, self._workshop = plate, everyone, workshop
        self._shoots: dict[Track, Shoot] = {}  # the latest used last
        self._parts: dict[Track, Part] = {}

    def begin(self, role: Role) -> MeshTake:
        return _RecastTake(role, lambda: self._parts[role.track])

    def draw(self, frame: Frame, parts: list[Part]) -> list[Drawn]:
        """Changes `frame` in place."""
        parts = [part for part in parts if frame.number in part.numbers]
        self._parts = {part.role.track: part for part in parts}
        renderer = Renderer(self._plate, parts, self._everyone, self, self._workshop, cover_run_up=_COVER_RUN_UP)
        # A shoot is put back only once it has drawn, so that one whose study broke off is not kept.
        renderer.shoots.update({part: self._shoots.pop(t) for t, part in self._parts.items() if t in self._shoots})
        [(_, drawn)] = renderer.render([frame], [frame.number])
        self._shoots |= {part.role.track: shoot for part, shoot in renderer.shoots.items()}
        for track in list(self._shoots)[: -max(MOST_STUDIED, len(parts))]:
            del self._shoots[track]
        return drawn


@dataclass(frozen=True)
class _Looks:
    part: Part
    base: Look
    between_keys: dict[int, Callable[[int], Look]]  # by how many of the supplied keyframes have gone by


class _RecastTake(MeshTake):
    def __init__(self, role: Role, part: Callable[[], Part]) -> None:
        super().__init__(role)
        self._part = part
        self._looks: _Looks | None = None

    def render(self, crops: Iterator[Crop], keyframes: Iterator[Keyframe]) -> Iterator[Patch]:
        (actor, first_look), part = self.learnt, self._part()
        looks = self._looks or _Looks(part, first_look, {})
        if looks.part.role.face is not part.role.face:
            looks = replace(looks, base=Look.of(actor, part.role.face, part.role.hiding))
        self._looks = looks = looks if looks.part is part else _Looks(part, looks.base, {})
        for crop in crops:
            # Between the same two keyframes, looks may be asked for in any order.
            if (passed := bisect.bisect(part.supplied, crop.number)) not in looks.between_keys:
                looks.between_keys[passed] = looks_through(keyframes, looks.base, actor, part.role.track)
            yield paint(crop, looks.between_keys[passed](crop.number))
