"""Searches every frame at every scale for anything that may be a face, whether or not it can be meshed."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from facedouble.media import Frame
from facedouble.overlap import side_by_side
from facedouble.tracking.detector import FULL_RANGE, SHORT_RANGE, Detection, Detector, grid, same_face, tiles
from facedouble.tracking.finder import Finder
from facedouble.tracking.sweep import Thumbnail
from facedouble.tracking.window import Window

FAINT = -2.0  # log-odds; a detection under this is dropped

_TILE = 410  # pixels: the finest that are searched on every frame. A face of 32 is then 15 to the detector
_FINE_TILE = 230  # for smaller faces, and for crowds, in which the detector misses many more
# Frames between searches. An upright tile proposes most rolled faces too, and a blur bridges a fine tile's wait.
_TURNED_EVERY, _FINE_EVERY, _FINE_TURNED_EVERY = 18, 10, 48
_LEAST_PROPOSED = -1.5  # log-odds; real footage has a few such proposals a frame, and three times as many at -2
_PROMISING = -0.4  # such a proposal gets its fine tile searched at once; tiles that take turns give no others
_DISMISSED_FOR, _SURER = 8, 0.4  # frames for which clutter is not judged again, unless its log-odds rise by so much
_CELL = 8  # pixels a side: a third of the smallest face
_NEWS = 6  # 8-bit levels by which a cell must change for a tile's findings to be out of date
_STALE = 25  # frames after which they are so anyway
_CLOSE_VIEW = 1.6  # windows across, for the short-range detector
_LEAST_CLOSE = -0.2  # its log-odds, under which the mesh network can't make up for it
_PLAIN_CLOSE = 1.5  # and over which no other roll is worth a try
_SURE_BESIDE = 2.0  # log-odds, for a detection on another face's head
# A logistic regression of the three networks' log-odds, on 566 proposals that were faces and 355 that were clutter.
_WEIGHTS, _BIAS = (1.0, 3.3, 0.08), -1.2


@dataclass
class _View:
    """One tile at one roll, and what it held when it was last searched."""

    tile: Window
    every: int  # frames
    border: int = cv2.BORDER_CONSTANT
    number: int = 0
    thumbnail: Thumbnail | None = None
    proposals: list[Detection] = field(default_factory=list)
    verdicts: dict[Detection, Detection] = field(default_factory=dict)

    def is_for(self, small: Window) -> bool:
        """Whether this is an upright tile, and the window is a small one in it."""
        reach = max(abs(small.x - self.tile.x), abs(small.y - self.tile.y))
        return not self.tile.roll and reach < self.tile.side / 2 and small.side < self.tile.side / 3


class FullSearch:
    """The full-range detector proposes, and the short-range one and the mesh network only add their opinions."""

    def __init__(self, finder: Finder, still: bool = False, zoom: float = 1.0) -> None:
        """Another `zoom` gives other tiles, and so a search that fails in other places."""
        self._finder, self._still, self._zoom = finder, still, zoom
        self._far, self._close = Detector(FULL_RANGE, _LEAST_PROPOSED), Detector(SHORT_RANGE, _LEAST_CLOSE)
        self._views: list[_View] = []
        self._dismissed: list[tuple[int, Detection]] = []  # proposals, each with its frame

    def __call__(self, frame: Frame, starts_shot: bool = True, known: Sequence[Window] = ()) -> list[Detection]:
        """The detections on a shot's next frame, other than the `known` faces."""
        if starts_shot:
            self._views, self._dismissed = _views_of(frame, self._zoom), []
        self._dismissed = [entry for entry in self._dismissed if frame.number - entry[0] < _DISMISSED_FOR]
        self._refresh(frame, starts_shot, known)
        proposed = [(proposal, view) for view in self._views for proposal in view.proposals]
        found: list[Detection] = []
        for proposal, view in sorted(proposed, key=lambda entry: -entry[0].odds):
            faces = [*known, *(window for window, odds in found if odds > -FAINT)]
            if any(_holds(face, proposal.window) for face in faces):
                continue
            if proposal not in view.verdicts:
                if not starts_shot and self._was_dismissed(proposal):
                    continue
                view.verdicts[proposal] = self._judge(frame, proposal)
                if view.verdicts[proposal].odds <= FAINT:
                    self._dismissed.append((frame.number, proposal))
            verdict = view.verdicts[proposal]
            if verdict.odds > FAINT and not any(_holds(face, verdict.window) for face in faces):
                found.append(verdict)
        others = (one for one in found if not any(_is_upturned(face, one.window) for face in known))
        return _strongest([one for one in others if not any(_is_part(face, one) for face in known)])

    def _refresh(self, frame: Frame, starts_shot: bool, known: Sequence[Window]) -> None:
        now, promising = Thumbnail(frame, _CELL), self._promising(known)
        for view in self._views:
            if view.thumbnail and now.change(view.thumbnail, view.tile) > _NEWS:
                view.thumbnail, view.proposals = None, []

        def search(views: list[_View]) -> None:
            due = [view for view in views if not view.thumbnail or frame.number - view.number >= _STALE]
            looks = [functools.partial(self._far.in_any_light, frame, view.tile, view.border) for view in due]
            for view, proposals in zip(due, side_by_side(looks), strict=True):
                view.number, view.thumbnail, view.verdicts = frame.number, now, {}
                view.proposals = [p for p in proposals if starts_shot or view.every == 1 or p.odds > _PROMISING]

        anyway = math.inf if self._still else _TURNED_EVERY if starts_shot else 0
        search([v for i, v in enumerate(self._views) if v.every <= anyway or (frame.number + i) % v.every == 0])
        promising += self._promising(known)
        search([view for view in self._views if any(map(view.is_for, promising))])

    def _promising(self, known: Sequence[Window]) -> list[Window]:
        return [
            proposal.window
            for view in self._views
            for proposal in view.proposals
            if proposal.odds > _PROMISING
            and view.verdicts.get(proposal, proposal).odds > _PROMISING
            and not any(_holds(face, proposal.window) for face in known)
        ]

    def _was_dismissed(self, proposal: Detection) -> bool:
        return any(
            proposal.odds < odds + _SURER and same_face(window, proposal.window)
            for _, (window, odds) in self._dismissed
        )

    def _judge(self, frame: Frame, proposal: Detection) -> Detection:
        best = Detection(proposal.window, -math.inf)
        looks = [(window, cv2.BORDER_CONSTANT) for window in _rolls(proposal.window)]
        looks += [(window, cv2.BORDER_REFLECT) for window in _on_the_edge(frame, proposal.window)]
        for window, border in looks:
            view = replace(window, side=_CLOSE_VIEW * window.side)
            there = (seen for seen in self._close.in_any_light(frame, view, border) if same_face(seen.window, window))
            best = max(best, next(there, best), key=lambda seen: seen.odds)
            if best.odds > _PLAIN_CLOSE:
                break
        if best.odds < _LEAST_CLOSE:
            return best
        opinions = proposal.odds, best.odds, self._finder.settle(frame, best.window, tries=2).presence
        return Detection(best.window, _BIAS + float(np.dot(_WEIGHTS, opinions)))


def _views_of(frame: Frame, zoom: float) -> list[_View]:
    width, height, views = frame.width * frame.pixel_aspect, frame.height, []
    usual = [tile for tile in tiles(width, height, _TILE / zoom) if not tile.roll]
    fine = grid(width, height, _FINE_TILE / zoom) if max(width, height) > _FINE_TILE else []
    for level, every, turned_every in ((usual, 1, _TURNED_EVERY), (fine, _FINE_EVERY, _FINE_TURNED_EVERY)):
        views += [_View(tile, every) for tile in level]
        views += [_View(turned, turned_every) for tile in level for turned in _rolls(tile)[1:]]
    for x in _sides(frame):
        views.append(_View(Window(x, (height - 1) / 2, height), 1, cv2.BORDER_REFLECT))
        views += [_View(replace(tile, x=x), _FINE_EVERY, cv2.BORDER_REFLECT) for tile in grid(1, height, _TILE / zoom)]
    return views


def _sides(frame: Frame) -> tuple[float, float]:
    """Where half a face and its mirror image make a whole one."""
    return 0, frame.width * frame.pixel_aspect - 1


def _rolls(window: Window) -> list[Window]:
    return [replace(window, roll=window.roll + quarter * math.pi / 2) for quarter in range(4)]


def _on_the_edge(frame: Frame, window: Window) -> list[Window]:
    """Windows on the side of the frame that cuts this face, whose size the detector tends to underrate."""
    sides = (x for x in _sides(frame) if abs(window.x - x) < window.side / 3)
    return [Window(x, window.y, window.side * zoom) for x in sides for zoom in (1, 1.4)]


def _holds(face: Window, other: Window) -> bool:
    """Whether the other is this face, or a part of it mistaken for a smaller one."""
    return math.hypot(face.x - other.x, face.y - other.y) < 0.25 * face.side and other.side < 1.7 * face.side


def _is_upturned(face: Window, other: Window) -> bool:
    """Whether the other is this face read upside down, with its brow taken for a mouth."""
    near = math.hypot(face.x - other.x, face.y - other.y) < 0.4 * face.side
    return near and 0.6 < other.side / face.side < 1.7 and math.cos(face.roll - other.roll) < -0.7


def _is_part(face: Window, other: Detection) -> bool:
    """Whether the other is this face's chin, ear or hairline. A small face in front of a large one is surer."""
    near = math.hypot(face.x - other.window.x, face.y - other.window.y) < 0.5 * face.side
    return near and other.window.side < 0.8 * face.side and other.odds < _SURE_BESIDE


def _strongest(found: list[Detection]) -> list[Detection]:
    kept: list[Detection] = []
    for detection in sorted(found, key=lambda detection: -detection.odds):
        if not any(_holds(other.window, detection.window) for other in kept):
            kept.append(detection)
    return kept
