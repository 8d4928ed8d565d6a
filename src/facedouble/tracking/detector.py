"""MediaPipe's face detectors, and the tiles that let them see faces of any size and roll."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from facedouble.media import Frame
from facedouble.tracking.litert import Network
from facedouble.tracking.stripes import without_stripes
from facedouble.tracking.window import Window, transform
from facedouble.weights import model_path

_LEAST_ODDS = -0.4  # log-odds; lenient, as the mesh network has the last word
_LEAST_TURNED_ODDS = 0.8  # upside down, almost anything finds something
_MARGIN = 1.5  # from the detector's box to the mesh network's window
_SMALLEST_TILE = 400  # pixels; the detector sees faces down to a 14th of its tile, so 32 pixels here
_TILE_STEP = 2.6  # between levels of tiles
_OVERLAP = 0.16  # of a tile: a face that no tile holds whole is large enough for the level above


class Layout(NamedTuple):
    model: str
    size: int  # of its input
    grids: tuple[tuple[int, int], ...]  # the stride of each grid of anchors, and the anchors in a cell


FULL_RANGE = Layout("face_detector", 192, ((4, 1),))
SHORT_RANGE = Layout("close_detector", 128, ((8, 2), (16, 6)))


class Detection(NamedTuple):
    window: Window
    odds: float  # log-odds that it is a face


class Detector:
    def __init__(self, layout: Layout = FULL_RANGE, least_odds: float = _LEAST_ODDS) -> None:
        self._network = Network(model_path(layout.model).read_bytes())
        self._size, self._least_odds = layout.size, least_odds
        self._anchors = np.concatenate([_anchors(layout.size, stride).repeat(n, axis=0) for stride, n in layout.grids])

    def __call__(self, frame: Frame, tile: Window) -> list[Detection]:
        """The faces in the tile, surest first."""
        return self._detect(tile.cut(frame, self._size, cv2.BORDER_CONSTANT), tile)

    def in_any_light(self, frame: Frame, tile: Window, border: int) -> list[Detection]:
        """With those that show only once striped shadow is taken out. `border` is what lies beyond the frame."""
        picture = tile.cut(frame, self._size, border)
        found = self._detect(picture, tile)
        if (even := without_stripes(picture)) is not None:
            found += self._detect(even, tile)
        return sorted(found, key=lambda detection: -detection.odds)

    def _detect(self, picture: np.ndarray, tile: Window) -> list[Detection]:
        boxes, odds = self._network(picture * np.float32(2 / 255) - 1)
        boxes, odds = boxes[0], odds.ravel()
        hits = np.flatnonzero(odds > self._least_odds)
        matrix = tile.to_frame(self._size)
        found: list[Detection] = []
        for hit in hits[np.argsort(-odds[hits])]:
            x, y = transform(matrix, boxes[hit, :2] + self._anchors[hit])
            across, down = boxes[hit, 6:8] - boxes[hit, 4:6]  # from eye to eye
            side = float(boxes[hit, 2:4].max()) * _MARGIN * tile.side / self._size
            window = Window(x, y, side, tile.roll + math.atan2(down, across))
            if side > 0 and not any(same_face(window, other) for other, _ in found):
                found.append(Detection(window, float(odds[hit])))
        return found

    def search(self, frame: Frame, where: Iterable[Window]) -> list[Window]:
        """Candidates from each of these tiles in turn."""
        seen = ((tile, *found) for tile in where for found in self(frame, tile))
        return [window for tile, window, odds in seen if not tile.roll or odds > _LEAST_TURNED_ODDS]


def _anchors(size: int, stride: int) -> np.ndarray:
    cells = (np.arange(size // stride) + 0.5) * stride - 0.5
    return np.dstack(np.meshgrid(cells, cells)).reshape(-1, 2)


def same_face(one: Window, other: Window) -> bool:
    smaller, larger = sorted((one.side, other.side))
    return larger < 2.5 * smaller and math.hypot(one.x - other.x, one.y - other.y) < 0.22 * larger


def coincide(one: Window, other: Window) -> bool:
    """Stricter than `same_face`: two faces that overlap a good deal don't yet coincide."""
    smaller, larger = sorted((one.side, other.side))
    return larger < 1.6 * smaller and math.hypot(one.x - other.x, one.y - other.y) < 0.15 * larger


def tiles(width: float, height: float, smallest: float = _SMALLEST_TILE) -> list[Window]:
    """Where to look in a frame of this shown size. The first is the whole of it, upright."""
    x, y, side = (width - 1) / 2, (height - 1) / 2, max(width, height)
    found = [Window(x, y, side, quarter * math.pi / 2) for quarter in range(4)]
    found.append(Window(x, y, side * _TILE_STEP))  # for a face larger than the frame
    levels = math.ceil(math.log(side / smallest, _TILE_STEP) - 0.2)
    for tile in np.geomspace(side, smallest, max(levels, 0) + 1)[1:]:
        found += grid(width, height, tile)
    return found


def grid(width: float, height: float, tile: float) -> list[Window]:
    return [Window(x, y, tile) for y in _centres(height, tile) for x in _centres(width, tile)]


def _centres(length: float, tile: float) -> np.ndarray:
    if length <= tile:
        return np.array([length / 2])
    return np.linspace(tile / 2, length - tile / 2, 1 + math.ceil((length - tile) / (tile * (1 - _OVERLAP))))
