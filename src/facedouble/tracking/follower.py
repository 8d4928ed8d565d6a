"""Follows one face from frame to frame, forwards or backwards, for as long as it is plainly the same face."""

import dataclasses
import math
from dataclasses import dataclass, field

import numpy as np

from facedouble.media import Frame
from facedouble.surface.maps import ramp
from facedouble.tracking.dissolves import DissolveWatch
from facedouble.tracking.finder import Finder, framed_alike, is_credible
from facedouble.tracking.flow import STEP, Step, covered_share, step_between
from facedouble.tracking.glimpse import GLIMPSE, glimpse, look_of, pattern_of
from facedouble.tracking.mesh_network import Sighting, window_around
from facedouble.tracking.set_ups import SetUp
from facedouble.tracking.shelf import Rows, Shelf
from facedouble.tracking.window import Window

_LEAST_LIKENESS = 0.6  # to the frame before; less is another face, or this one covered. `joining` sorts that out
_MEMORY = 0.08  # share of each frame in the running picture of the face
_PATTERNS_KEPT, _KEPT_EVERY = 12, 6  # and frames
_LITTLE_COVER = 0.1  # of the middle of the face


@dataclass
class Run:
    """Unbroken sightings of one face, in the order followed."""

    first: int
    glimpses: Rows  # of `GLIMPSE`
    steps: Rows  # of `STEP`, from each glimpse to the next
    patterns: list[np.ndarray] = field(default_factory=list)  # a few, spread over the run
    embeddings: list[np.ndarray] = field(default_factory=list)
    set_ups: list[SetUp] = field(default_factory=list)  # those of `patterns` that were seen going forwards
    credible: bool = False  # whether it has yet been shown to be a face at all

    @property
    def last(self) -> int:
        return self.first + len(self.glimpses) - 1

    def end_at(self, last: int) -> None:
        """Forgets what it saw after this frame, but for its embeddings."""
        length, lost = last - self.first + 1, math.ceil((self.last - last) / _KEPT_EVERY)
        self.glimpses, self.steps = self.glimpses.view(np.s_[:length]), self.steps.view(np.s_[: length - 1])
        for kept in (self.patterns, self.set_ups):
            del kept[max(len(kept) - lost, 1) :]

    def window_at(self, number: int) -> Window:
        return window_around(self.glimpses[number - self.first]["mesh"])


class Follower:
    def __init__(self, finder: Finder, frame: Frame, sighting: Sighting, shelf: Shelf) -> None:
        self._finder, self.sighting = finder, sighting
        self.window = window_around(sighting.mesh)
        self._speed, self._watch = (0.0, 0.0), DissolveWatch()
        self.dissolved: int | None = None  # of the latest frames, how many have turned out to be another face's
        look = look_of(sighting)
        self._pattern = self._usual = pattern_of(sighting, look)
        self.familiarity = 0.0  # how like its usual self the face is now; a newcomer has no usual self
        self._presence, self._covered = sighting.presence, np.zeros(len(sighting.mesh), bool)
        self.run = Run(
            frame.number, Rows(shelf, GLIMPSE), Rows(shelf, STEP), [self._pattern], [], [SetUp.of(frame, sighting)]
        )
        self.run.glimpses.extend([glimpse(frame, sighting, look, self._examine(sighting))])

    def step(self, frame: Frame) -> bool:
        """Looks for the face on the next frame, and records it if it is there."""
        expected = dataclasses.replace(self.window, x=self.window.x + self._speed[0], y=self.window.y + self._speed[1])
        if framed_alike(expected, self.sighting.window, 0.3):
            expected = self.sighting.window  # on a still head, most jitter comes from moving the window
        sighting = self._finder.settle(frame, expected)
        if sighting.presence < 0:
            return False
        look = look_of(sighting)
        pattern = pattern_of(sighting, look)
        self.familiarity = float(pattern @ self._usual / np.linalg.norm(self._usual))
        if max(pattern @ self._pattern, self.familiarity) < _LEAST_LIKENESS:
            return False

        window = window_around(sighting.mesh)
        self._speed = (0.6 * (window.x - self.window.x), 0.6 * (window.y - self.window.y))
        covered, size = self._covered, (frame.width * frame.pixel_aspect, frame.height)
        self.run.glimpses.extend([latest := glimpse(frame, sighting, look, self._examine(sighting))])
        self.run.steps.extend([step_between(self.sighting, sighting, size, covered | self._covered)])
        self.sighting, self.window, self._pattern = sighting, window, pattern
        self.dissolved = self._watch.frames_past_middle(sighting, pattern)
        self._usual = self._usual + _MEMORY * (pattern - self._usual)
        if len(self.run.glimpses) % _KEPT_EVERY == 0 and latest.trust > 0.9:
            self.run.patterns.append(pattern)
            self.run.set_ups.append(SetUp.of(frame, sighting))
            for kept in (self.run.patterns, self.run.set_ups):
                if len(kept) > _PATTERNS_KEPT:  # thin out the middle, as joining looks at the ends
                    del kept[3 + len(self.run.glimpses) // _KEPT_EVERY % (_PATTERNS_KEPT - 6)]
        return True

    def _examine(self, sighting: Sighting) -> float:
        """Under 1 while something covers enough of the face to push its mesh about. Looks closer only on suspicion."""
        troubled = sighting.presence < 0.85 * self._presence or self.familiarity < 0.85
        self._presence = max(sighting.presence, self._presence - 0.15)
        if troubled or covered_share(self._covered) > _LITTLE_COVER:
            self._covered = self._finder.covered(sighting)
        share = covered_share(self._covered)
        if share <= _LITTLE_COVER and (self.run.credible or len(self.run.glimpses) % 3):
            return 1.0
        error = self._finder.mirror_error(sighting)
        self.run.credible |= is_credible(sighting, error)
        return float(max(ramp(share, 2.5 * _LITTLE_COVER, _LITTLE_COVER), ramp(error, 2.4, 1.1)))

    def undo(self) -> None:
        """Forgets the latest step."""
        self.run.glimpses.pop()
        self.run.steps.pop()

    def prepend(self, backwards: Run) -> None:
        """Puts in front what another follower saw going back in time from this one's first frame."""
        self.run.first -= len(backwards.steps)
        self.run.credible |= backwards.credible
        self.run.glimpses = backwards.glimpses.view(np.s_[:0:-1]) + self.run.glimpses
        self.run.steps = (
            self.run.steps.like([Step(*step).reversed() for step in backwards.steps[::-1]]) + self.run.steps
        )
        self.run.patterns[:0] = backwards.patterns[:0:-1]
