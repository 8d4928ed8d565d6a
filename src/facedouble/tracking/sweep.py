"""Decides where the detector looks on each frame of a shot."""

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.media import Frame
from facedouble.tracking.detector import tiles
from facedouble.tracking.window import Window

_WHOLE_FRAME_EVERY = 5
_CELL = 16  # pixels a side: half the smallest face
_NEWS = 12  # 8-bit levels by which a cell must change for its tile to be worth another look
_EVERY_NTH_ROUND = 4  # a tile is searched so often even if nothing has changed, as the detector can miss


class Sweep:
    """Takes every tile in turn, once in `period` frames, but skips those where nothing has changed."""

    def __init__(self, first: Frame, period: int) -> None:
        self.tiles = tiles(first.width * first.pixel_aspect, first.height)
        self._period, self._start = period, first.number
        self._size = max(1, round(first.width * first.pixel_aspect / _CELL)), max(1, first.height // _CELL)
        self._searched = [self._cells(first)] * len(self.tiles)

    def due(self, frame: Frame, faces: list[Window]) -> list[Window]:
        rounds, turn = divmod(frame.number - self._start, self._period)
        indices = [0] * (frame.number % _WHOLE_FRAME_EVERY == 0) + [*range(1 + turn, len(self.tiles), self._period)]
        if rounds % _EVERY_NTH_ROUND == _EVERY_NTH_ROUND - 1:
            return [self.tiles[index] for index in indices]
        return self.changed(frame, faces, indices)

    def changed(self, frame: Frame, faces: list[Window], indices: list[int] | None = None) -> list[Window]:
        """Of these tiles, or of all, the ones that show something new away from the known faces."""
        indices = list(range(len(self.tiles))) if indices is None else indices
        if not indices:
            return []
        cells, found = self._cells(frame), []
        for index in indices:
            news = cv2.absdiff(cells, self._searched[index]).max(axis=2)
            for face in faces:
                news[self._square(face, 0.33)] = 0
            if news[self._square(self.tiles[index], 0.5)].max(initial=0) > _NEWS:
                self._searched[index] = cells
                found.append(self.tiles[index])
        return found

    def _cells(self, frame: Frame) -> np.ndarray:
        return frame.view(frame.box, self._size)

    def _square(self, window: Window, reach: float) -> tuple[slice, slice]:
        corners = np.array([window.x, window.y]) + np.array([[-reach], [reach]]) * window.side
        box = Box.around(corners / _CELL).within(*self._size)
        return (Box(0, 0, 0, 0) if box.empty else box).slices
