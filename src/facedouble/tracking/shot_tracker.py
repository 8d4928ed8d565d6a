"""Follows every face through one shot."""

import functools
import itertools
from collections import deque

from facedouble.errors import InputError
from facedouble.media import Frame
from facedouble.overlap import side_by_side
from facedouble.tracking.detector import coincide, same_face
from facedouble.tracking.finder import Finder
from facedouble.tracking.follower import Follower, Run
from facedouble.tracking.mesh_network import Sighting
from facedouble.tracking.recogniser import Recogniser, embed
from facedouble.tracking.shelf import Shelf
from facedouble.tracking.sweep import period
from facedouble.tracking.window import Window

MOST_FACES = 200  # in one frame

_SEARCH_AFTER_LOSS = 30  # frames
_EMBED_AT = {6, 15, 30, 60, 120, 240, 480}  # lengths of a run at which the recogniser has a look


class ShotTracker:
    def __init__(self, finder: Finder, recogniser: Recogniser | None, first: Frame) -> None:
        self._finder, self._recogniser = finder, recogniser
        self._held: deque[Frame] = deque(maxlen=period(first) + 1)
        self._following: list[Follower] = []
        self._ended: list[Run] = []
        self._shelf = Shelf()

    def add(self, frame: Frame, candidates: list[Window]) -> None:
        self._held.append(frame)
        found = side_by_side([functools.partial(follower.step, frame) for follower in self._following])
        self._end([follower for follower, there in zip(self._following, found, strict=True) if not there])
        self._end(self._strays())
        self._search(frame, candidates + self._finder.detector.search(frame, self._around_the_lost(frame.number)))
        if self._recogniser:
            for follower in self._following:
                if len(follower.run.glimpses) in _EMBED_AT:
                    follower.run.embeddings.append(embed(self._recogniser, frame, follower.sighting.mesh))

    def dissolved(self) -> list[Frame]:
        """The latest frames, if a face has just turned into another: they are the next shot's."""
        count = max((follower.dissolved or 0 for follower in self._following), default=0)
        return list(self._held)[-count:] if count else []

    def finish(self, last: int) -> list[Run]:
        runs = [run for run in self._ended + [follower.run for follower in self._following] if run.first <= last]
        for run in (run for run in runs if run.last > last):
            later = sum(last - run.first + 1 < length <= len(run.glimpses) for length in _EMBED_AT)
            del run.embeddings[max(len(run.embeddings) - later, 1) :]
            run.end_at(last)
        return runs

    def _around_the_lost(self, number: int) -> list[Window]:
        """Tiles on the places where faces have just vanished, on every other frame."""
        lost = [run.window_at(run.last) for run in self._recently_ended(number - _SEARCH_AFTER_LOSS) if run.credible]
        still_lost = (one for one in lost if not any(same_face(one, other.window) for other in self._following))
        return [Window(one.x, one.y, one.side * 2.5, one.roll) for one in still_lost] if number % 2 else []

    def _recently_ended(self, since: int) -> list[Run]:
        return list(itertools.takewhile(lambda run: run.last >= since, reversed(self._ended)))

    def _end(self, followers: list[Follower]) -> None:
        self._ended += [follower.run for follower in followers]
        self._following = [follower for follower in self._following if follower not in followers]

    def _strays(self) -> list[Follower]:
        """Of two followers on one face, the one that has slipped over from another."""
        strays = []
        for pair in itertools.combinations(self._following, 2):
            stray = min(pair, key=lambda follower: follower.familiarity)
            if coincide(pair[0].window, pair[1].window) and stray not in strays:
                stray.undo()
                strays.append(stray)
        return strays

    def _search(self, frame: Frame, candidates: list[Window]) -> None:
        known = [(follower.window, follower.run.credible) for follower in self._following]
        for sighting in self._finder.newcomers(frame, candidates, known):
            follower = Follower(self._finder, frame, sighting, self._shelf)
            follower.prepend(self._follow_back(sighting))
            if self._recogniser:
                follower.run.embeddings.append(embed(self._recogniser, frame, sighting.mesh))
            self._following.append(follower)
            if len(self._following) > MOST_FACES:
                raise InputError(f"frame {frame.number} has more than {MOST_FACES} faces. Crop the plate to fewer.")

    def _follow_back(self, sighting: Sighting) -> Run:
        latest, *earlier = reversed(self._held)
        follower = Follower(self._finder, latest, sighting, self._shelf)
        others = self._recently_ended(self._held[0].number) + [other.run for other in self._following]
        for frame in earlier:
            if not follower.step(frame):
                break
            present = (run for run in others if run.first <= frame.number <= run.last)
            if any(coincide(run.window_at(frame.number), follower.window) for run in present):
                follower.undo()
                break
        return follower.run
