"""Decoded frames on disk, since reaching a frame of long-GOP video can take seconds."""

import itertools
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from facedouble.errors import InputError
from facedouble.media import Frame, Plate
from facedouble.media.reel import Shuttle
from facedouble.media.samples import RgbSamples, Samples
from facedouble.media.yuv import YuvSamples

MOST_BYTES = 8 << 30  # 2,700 frames of 8-bit 1080p
_MOST_OF_FREE_SPACE = 0.25
_HEADER = 128  # bytes that NumPy puts before an array
_BEHIND = 24  # frames; a seek decodes them anyway, and the next step may be backwards


@dataclass(frozen=True)
class _Kept:
    position: int  # how much had been written before it
    planes: int
    hollow: Frame  # without its planes


class Spool:
    """Stands in for its plate. Each frame that it gives is the caller's own, to draw on.

    Its file is a ring, in which new frames go over the oldest. It has no name, so it ends with the process.
    """

    def __init__(self, plate: Plate, folder: Path) -> None:
        self._plate, self._shuttle, self._folder = plate, Shuttle(plate), folder
        folder.mkdir(parents=True, exist_ok=True)
        self._room = min(MOST_BYTES, int(_MOST_OF_FREE_SPACE * shutil.disk_usage(folder).free))
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115, as `close` does that
        self._kept: dict[int, _Kept] = {}
        self._position = 0
        self.keep(plate.first)
        self.capacity = self._room // self._position  # frames

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plate, name)

    def entry_before(self, number: int) -> int:
        return number if self._holds(number) else self._plate.entry_before(number)

    def frames(self, start: int | None = None) -> Iterator[Frame]:
        return map(self.at, itertools.count(self._plate.first if start is None else start))

    def at(self, number: int) -> Frame:
        if not self._holds(number):
            for each in range(max(number - _BEHIND, self._plate.entry_before(number)), number + 1):
                self.keep(each)
        kept = self._kept[number]
        self._file.seek(kept.position % self._room)
        planes = [np.load(self._file) for _ in range(kept.planes)]
        return replace(kept.hollow, samples=_with_planes(kept.hollow.samples, planes))

    def keep(self, number: int) -> None:
        if self._holds(number):
            return
        frame = self._shuttle.at(number)
        planes = _planes(frame.samples)
        size = sum(_HEADER + plane.nbytes for plane in planes)
        if size > self._room:
            raise InputError(f"{self._folder}: its disk is too full for previews. Make room, or set FACEDOUBLE_CACHE.")
        if self._position % self._room + size > self._room:
            self._position += -self._position % self._room
        self._file.seek(self._position % self._room)
        for plane in planes:
            np.save(self._file, np.ascontiguousarray(plane))
        hollow = Frame(**{field.name: getattr(frame, field.name) for field in fields(Frame)})
        hollow.samples = _with_planes(frame.samples, [])
        self._kept[number] = _Kept(self._position, len(planes), hollow)
        self._position += size

    def _holds(self, number: int) -> bool:
        return number in self._kept and self._position - self._kept[number].position <= self._room

    def close(self) -> None:
        self._shuttle.rest()
        self._file.close()


def _planes(samples: Samples) -> list[np.ndarray]:
    assert isinstance(samples, YuvSamples | RgbSamples)
    return list(samples.planes if isinstance(samples, YuvSamples) else samples.channels)


def _with_planes(samples: Samples, planes: list[np.ndarray]) -> Samples:
    return YuvSamples(planes, samples.layout) if isinstance(samples, YuvSamples) else RgbSamples(planes, samples.bits)
