"""Runs the detector over a plate, a few tiles on each frame."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.media import Frame
from facedouble.media.limits import MOST_HD_PIXELS
from facedouble.tracking.detector import Detector, tiles
from facedouble.tracking.window import Window

_HELD_BYTES = 250e6, 650e6  # for HD, and for more
_PERIOD = (8, 48)  # frames
_WHOLE_FRAME_EVERY = 6
_CELL = 16  # pixels a side: half the smallest face
_NEWS = 12  # 8-bit levels by which a cell must change for its tile to be worth another look
_EVERY_NTH_ROUND = 4  # a tile is searched so often even if nothing has changed, as the detector can miss


@dataclass(frozen=True)
class Swept:
    frame: Frame
    starts_shot: bool
    candidates: list[Window]


def period(frame: Frame) -> int:
    """The frames in which every tile has its turn. As many are held, to follow a new face back to where it came in."""
    room = _HELD_BYTES[frame.width * frame.height > MOST_HD_PIXELS]
    return min(max(int(room / frame.samples.nbytes), _PERIOD[0]), _PERIOD[1])


def sweep(marked: Iterable[tuple[Frame, bool]]) -> Iterator[Swept]:
    """Searches every tile on a shot's first and last frames, and each in turn between them, if it has changed."""
    detector = Detector()
    for (frame, starts), (_, ends) in itertools.pairwise(itertools.chain(marked, [(None, True)])):
        assert frame
        if starts:
            shot = _Shot(frame)
        yield Swept(frame, starts, detector.search(frame, shot.tiles if starts else shot.due(frame, ends)))


class _Shot:
    def __init__(self, first: Frame) -> None:
        self.tiles = tiles(first.width * first.pixel_aspect, first.height)
        self._period, self._start = period(first), first.number
        self._searched = [Thumbnail(first, _CELL)] * len(self.tiles)

    def due(self, frame: Frame, last: bool) -> list[Window]:
        rounds, turn = divmod(frame.number - self._start, self._period)
        turns = [0] * (turn % _WHOLE_FRAME_EVERY == 0) + [*range(1 + turn, len(self.tiles), self._period)]
        if not turns and not last:
            return []
        now, found = Thumbnail(frame, _CELL), []
        for index in range(len(self.tiles)) if last else turns:
            anyway = rounds % _EVERY_NTH_ROUND == _EVERY_NTH_ROUND - 1
            if anyway or now.change(self._searched[index], self.tiles[index]) > _NEWS:
                self._searched[index] = now
                found.append(self.tiles[index])
        return found


class Thumbnail:
    """A frame's mean colour in cells of so many pixels a side."""

    def __init__(self, frame: Frame, cell: int) -> None:
        self._cell = cell
        self._size = max(1, round(frame.width * frame.pixel_aspect / cell)), max(1, frame.height // cell)
        self._cells = frame.view(frame.box, self._size)

    def change(self, since: "Thumbnail", tile: Window) -> int:
        """The most that a cell in the tile differs, in 8-bit levels."""
        corners = np.array([tile.x, tile.y]) + np.array([[-0.5], [0.5]]) * tile.side
        at = Box.around(corners / self._cell).within(*self._size).slices
        return int(cv2.absdiff(self._cells, since._cells)[at].max(initial=0))
