"""The matte of what is in front of a face, from the cover network and from what the face usually looks like.

The network knows hands, hair and glasses, but often sees only part of a strange object. The rest is found as a
departure from the actor's usual face. That alone is not trusted, since a hard shadow departs from it too.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from facedouble.surface import atlas, maps
from facedouble.surface.raster import rasterise
from facedouble.surface.regions import regions
from facedouble.tracking.cover import COVERED, GLASSES, SIDE

_MAP = 96  # texels
_GLASSES_AREA = (0.003, 0.007)  # shares of the window: a squint can pass for a bit of a frame, but never for a pair
_SLACK = 0.045  # eye distances by which the mesh may lie off the skin
# Departures of log colour that count as something else: of hue, to brighter, and to darker.
_HUE, _BRIGHTER, _DARKER = 0.12, 0.16, 0.3
_LEAST_EVIDENCE = 10  # texels
_NEAR = (0.4, 0.15)  # eye distances
_LONGEST_REST = 3  # frames
_CELLS, _STIR, _STIRRED_CELLS = 24, 20, 7  # a talking mouth changes fewer of the picture's cells by so many levels
_MEMORY = 0.6  # of the evidence lasts to the next frame
_PADDING = 0.08  # added before taking logs


@dataclass(frozen=True)
class Glance:
    """The cover network's view of one frame."""

    picture: np.ndarray  # uint8 RGB of the mesh's window
    odds: np.ndarray  # SIDE × SIDE × 2
    points: np.ndarray  # the surface's vertices, in the pixels of `odds`

    @functools.cached_property
    def _places(self) -> tuple[np.ndarray, ...]:
        return cv2.split(atlas.spread(np.column_stack([self.points[:, :2], atlas.facing(self.points)]), _MAP))

    @property
    def shown(self) -> np.ndarray:
        """0 where the surface map is turned away, and so picks up whatever lies beyond the silhouette."""
        return maps.ramp(self._places[2] / _frontal(), 0.45, 0.8)

    @functools.cached_property
    def flat_odds(self) -> np.ndarray:
        """Of any cover, on the surface map."""
        # A squint gives faint odds of glasses, and a ring such as a cup's rim gives strong ones.
        odds = np.maximum(self.odds[..., COVERED], maps.ramp(self.odds[..., GLASSES], 0.4, 0.9))
        return cv2.remap(odds, *self._places[:2], cv2.INTER_LINEAR)

    @functools.cached_property
    def flat_log(self) -> np.ndarray:
        picture = cv2.resize(self.picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        return np.log(
            cv2.remap(picture, *self._places[:2], cv2.INTER_LINEAR) * np.float32(1 / 255) + np.float32(_PADDING)
        )


class Usual:
    """What a few frames of a track agree on."""

    def __init__(self, glances: list[Glance]) -> None:
        cheeks = regions(_MAP).cheeks > 0.5
        log = np.median([g.flat_log - np.median(g.flat_log[cheeks], axis=0) for g in glances], axis=0).astype("f4")
        self.log, self.least, self.most = log, -maps.grow(-log, _SLACK), maps.grow(log, _SLACK)
        self.odds = maps.grow(np.median([glance.flat_odds for glance in glances], axis=0).astype("f4"), 0.09)
        self.glasses = float(np.median([_pair_of_glasses(glance.odds) for glance in glances]))


class CoverMatte:
    """For one face, frame after frame. Without its usual look, it goes by the network alone."""

    def __init__(self, usual: Usual | None = None) -> None:
        self._usual = usual
        self._number, self._evidence = -2, np.zeros((_MAP, _MAP), np.float32)
        self._calm: tuple[np.ndarray, np.ndarray] | None = None  # the last picture judged, small, and its matte

    def __call__(self, picture: np.ndarray, glance: Callable[[], Glance], number: int) -> np.ndarray:
        """SIDE × SIDE, 0 to 1. While nothing is going on around the face, the network runs on every third frame."""
        small = cv2.resize(picture, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
        if self._calm and 0 < number - self._number < _LONGEST_REST:
            before, matte = self._calm
            if (cv2.absdiff(small, before).max(axis=2) > _STIR).sum() < _STIRRED_CELLS:
                return matte
        matte = self._matte(glance(), number)
        self._calm = (small, matte) if self._evidence.sum() < _LEAST_EVIDENCE else None
        return matte

    def _matte(self, glance: Glance, number: int) -> np.ndarray:
        """Faint odds count only beside sure ones, as part of the same thing."""
        glasses = self._usual.glasses if self._usual else _pair_of_glasses(glance.odds)
        either = np.maximum(glance.odds[..., COVERED], glance.odds[..., GLASSES] * np.float32(glasses))
        sure = cv2.blur(cv2.dilate(maps.ramp(either, 0.4, 0.7), np.ones((11, 11))), (5, 5))
        matte = maps.ramp(either, 0.1, 0.35) * sure
        if not self._usual:
            return matte
        new = maps.ramp(glance.flat_odds - self._usual.odds, 0.15, 0.4) * glance.shown
        # The network can lose a thing for a frame or two, so what it saw lately still counts.
        remembered = self._evidence * (_MEMORY if number == self._number + 1 else 0)
        self._number, self._evidence = number, np.maximum(new, remembered)
        if self._evidence.sum() < _LEAST_EVIDENCE:
            return matte
        return np.maximum(matte, _in_window(_intruder(glance, self._usual, new, self._evidence), glance.points))


@functools.cache
def _frontal() -> np.ndarray:
    facing = atlas.facing(atlas.vertices(atlas.atlas().shape))
    return np.maximum(atlas.spread(facing[:, None], _MAP)[..., 0], 0.1)


def _pair_of_glasses(odds: np.ndarray) -> float:
    return float(maps.ramp(float(odds[..., GLASSES].mean()), *_GLASSES_AREA))


def _intruder(glance: Glance, usual: Usual, new: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """On the surface map: each departure from the usual face in which the network has seen something `new`."""
    parts, odds, log = regions(_MAP), glance.flat_odds, glance.flat_log
    change = log - usual.log
    off = np.abs(change - np.median(change[parts.cheeks > 0.5], axis=0)).sum(axis=2)
    log = log - maps.local_mean(change, parts.skin * (1 - odds) / (1 + (off / 0.3) ** 4), 0.35)
    beyond = log - np.clip(log, usual.least, usual.most)
    brighter = beyond @ maps.LUMA
    # Away from what the network has seen, brightness must differ by more than a crease can give.
    near = 0.4 + 0.6 * maps.ramp(maps.distance(evidence * 1.5), *_NEAR)
    strange = np.linalg.norm(maps.hues(beyond), axis=2) / _HUE
    strange += near * np.maximum(brighter / _BRIGHTER, -brighter / _DARKER)
    # Eyes and mouths depart from their usual look all the time.
    strange *= maps.ramp(parts.from_eyes, 0.02, 0.08) * maps.ramp(parts.from_mouth, 0.02, 0.08) * glance.shown
    strange = np.maximum(maps.ramp(strange, 0.5, 1.0), new * (strange > 0.25))
    _, pieces = cv2.connectedComponents((maps.grow(strange, 0.04) > 0.4).astype(np.uint8))
    backed = maps.ramp(np.bincount(pieces.ravel(), (evidence * strange).ravel()), _LEAST_EVIDENCE, 2 * _LEAST_EVIDENCE)
    closed = -maps.grow(-maps.grow(strange * backed[pieces], 0.2), 0.2)
    return maps.grow(closed, 0.03)


def _in_window(flat: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A map drawn on the face, and carried on outwards: what covers the face's edge does not stop there."""
    places = np.full((SIDE, SIDE, 4), -9, np.float32)
    rasterise(points, atlas.atlas().triangles, np.tile(atlas.atlas().texels(_MAP), 2), places)
    drawn = cv2.remap(flat, places[..., 0], places[..., 1], cv2.INTER_LINEAR)
    return np.where(places[..., 0] < 0, cv2.blur(cv2.dilate(drawn, np.ones((25, 25))), (5, 5)), drawn)
