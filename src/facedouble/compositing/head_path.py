"""An oval that holds a head on each frame of a shot, whether or not the head was seen there."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from facedouble.box import Box
from facedouble.tracking.shelf import chunks
from facedouble.tracking.track import Track
from facedouble.tracking.window import Window

_SKULL_CENTRE, _SKULL_RADII = np.array([0, 0, 0.85]), np.array([1.55, 2.25, 1.95])  # head space, with room for hair
_PAST_THE_MESH = 1.05  # an open jaw reaches out of the skull's ellipsoid
_DETECTED_RADII, _DETECTED_RISE = (0.48, 0.6), 0.05  # of a detection's window; looser, as it is placed less well
_STEADIED_OVER = 5  # detections
_WANDER = 1.0  # head radii a second by which an unseen head is taken to stray
_LONGEST_DRIFT = 1.0  # seconds for which it strays and keeps its speed; a face that shows again is detected again


class Oval(NamedTuple):
    """In shown pixels."""

    centre: np.ndarray
    axes: np.ndarray  # 2 × 2, symmetric: it takes the unit circle to the oval

    @property
    def radius(self) -> float:
        return float(np.trace(self.axes)) / 2

    def box(self, pixel_aspect: float, times: float = 1.0) -> Box:
        """Around an oval so many times as large, in the frame's own pixels."""
        reach = times * np.linalg.norm(self.axes, axis=1)
        return Box.around(np.array([self.centre - reach, self.centre + reach]) / [pixel_aspect, 1])


@dataclass(frozen=True)
class HeadPath:
    numbers: np.ndarray  # the frames on which the head has a place, in order
    centres: np.ndarray
    axes: np.ndarray
    seen: np.ndarray  # those of the frames on which that was no guess
    rate: float

    @classmethod
    def of_tracks(cls, tracks: Sequence[Track], rate: float) -> Self:
        numbers, trust = np.concatenate([t.numbers for t in tracks]), np.concatenate([t.trust for t in tracks])
        centres, axes = zip(*(_skulls(track, chunk) for track in tracks for chunk in chunks(len(track))), strict=True)
        return cls(numbers, np.concatenate(centres), np.concatenate(axes), numbers[trust > 0], rate)

    @classmethod
    def of_windows(cls, windows: Mapping[int, Window], rate: float) -> Self:
        """Steadied, and grown by as much as that moves it, so that it still holds each window's head."""
        centres, axes = (np.array(part) for part in zip(*map(_around, windows.values()), strict=True))
        calm, calm_axes = (ndimage.uniform_filter1d(a, _STEADIED_OVER, 0, mode="nearest") for a in (centres, axes))
        short = np.linalg.norm(centres - calm, axis=1) + np.linalg.eigvalsh(axes - calm_axes)[:, 1].clip(0)
        grown = ndimage.uniform_filter1d(ndimage.maximum_filter1d(short, _STEADIED_OVER), _STEADIED_OVER)
        numbers = np.array(list(windows))
        return cls(numbers, calm, calm_axes + grown[:, None, None] * np.eye(2), numbers, rate)

    def head(self, number: int) -> Oval:
        """Where it most likely is."""
        after = min(int(np.searchsorted(self.numbers, number)), len(self.numbers) - 1)
        before = max(after - 1, 0)
        share = np.interp(number, self.numbers[[before, after]], [0, 1])
        return Oval(*(part[before] + share * (part[after] - part[before]) for part in (self.centres, self.axes)))

    def bounds(self, number: int) -> Oval:
        """Wherever it may be."""
        head, drift = self.head(number), self._drift(number) / 2
        unseen = min(frames_from(self.seen, number) / self.rate, _LONGEST_DRIFT)
        stretch = np.outer(drift, drift) / max(float(np.linalg.norm(drift)), 1e-6)
        return Oval(head.centre + drift, head.axes + stretch + _WANDER * unseen * head.radius * np.eye(2))

    def _drift(self, number: int) -> np.ndarray:
        """How far it has gone past an end of the path, at the speed that it had there."""
        end = int(np.clip(number, self.numbers[0], self.numbers[-1]))
        frames, back = min(abs(number - end), _LONGEST_DRIFT * self.rate), int(np.sign(end - number)) * _STEADIED_OVER
        return (self.head(end).centre - self.head(end + back).centre) / _STEADIED_OVER * frames


def frames_from(numbers: np.ndarray, number: int) -> float:
    """To the nearest of these, which are in order."""
    after = int(np.searchsorted(numbers, number))
    return min((abs(int(near) - number) for near in numbers[max(after - 1, 0) : after + 1]), default=math.inf)


def _skulls(track: Track, frames: slice) -> tuple[np.ndarray, np.ndarray]:
    """The outline of an ellipsoid that turns with the head."""
    pose = track.pose
    to_pixels = pose.rotation[frames, :2] * pose.scale[frames, None, None]
    centres = pose.origin[frames, :2] + to_pixels @ _SKULL_CENTRE
    directions, lengths, _ = np.linalg.svd(to_pixels * _SKULL_RADII, full_matrices=False)
    axes = directions * lengths[:, None] @ directions.swapaxes(1, 2)
    furthest = np.linalg.norm((track.meshes[frames][..., :2] - centres[:, None]) @ np.linalg.inv(axes), axis=2).max(1)
    return centres, axes * np.maximum(_PAST_THE_MESH * furthest, 1)[:, None, None]


def _around(window: Window) -> Oval:
    turn = window.to_frame(1)[:, :2]
    centre = np.array([window.x, window.y]) - _DETECTED_RISE * turn[:, 1]
    return Oval(centre, turn * _DETECTED_RADII @ turn.T / window.side)
