"""Follows the faces through a stretch of frames, and gathers each one's evidence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from facedouble.media import Frame
from facedouble.tracking.detector import coincide, tiles
from facedouble.tracking.finder import Finder
from facedouble.tracking.mesh_network import Sighting, window_around
from facedouble.tracking.window import Window
from facedouble.watermark.reading import Evidence, gather, sample

MOST_FACES = 16  # followed at once, the largest first
_SEARCH_EVERY = 25  # frames


@dataclass(eq=False)
class _Trail:
    window: Window
    samples: list[np.ndarray] = field(default_factory=list)
    times: list[float] = field(default_factory=list)

    def add(self, frame: Frame, sighting: Sighting) -> None:
        self.window = window_around(sighting.mesh)
        self.samples.append(sample(sighting))
        self.times.append(frame.time)

    def evidence(self) -> Evidence:
        return gather(np.stack(self.samples), np.array(self.times))


def evidence_in(frames: Iterable[Frame], finder: Finder) -> Iterator[Evidence]:
    """One for each face, for as long as it stays in view."""
    trails: list[_Trail] = []
    for index, frame in enumerate(frames):
        before, trails = trails, []
        for trail in before:
            sighting = finder.settle(frame, trail.window)
            if sighting.presence > 0 and not any(coincide(trail.window, other.window) for other in trails):
                trail.add(frame, sighting)
                trails.append(trail)
            else:
                yield trail.evidence()
        if index % _SEARCH_EVERY == 0 or len(trails) < len(before):
            for sighting in _newcomers(frame, trails, finder)[: MOST_FACES - len(trails)]:
                trails.append(_Trail(sighting.window))
                trails[-1].add(frame, finder.settle(frame, window_around(sighting.mesh)))
    yield from (trail.evidence() for trail in trails)


def _newcomers(frame: Frame, trails: list[_Trail], finder: Finder) -> list[Sighting]:
    candidates = finder.detector.search(frame, tiles(frame.width * frame.pixel_aspect, frame.height))
    found = finder.newcomers(frame, candidates, [(trail.window, True) for trail in trails])
    return sorted(found, key=lambda sighting: -sighting.window.side)
