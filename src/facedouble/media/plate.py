"""What every kind of footage has in common."""

import functools
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from facedouble.errors import InputError
from facedouble.hashing import sha256_of
from facedouble.media.frame import Frame
from facedouble.media.orientation import Orientation

SWAPPED = ".swapped"  # goes before the extension of a default output
_MOST_EXPECTED = 100_000  # names that are checked before the work; all that were written are checked after it

FieldOrder = Literal["top", "bottom"]


@dataclass(frozen=True, kw_only=True)
class Plate(ABC):
    path: Path
    kind: Literal["video", "sequence", "still"]
    files: list[Path]
    width: int  # upright, in stored pixels
    height: int
    pixel_aspect: float  # width over height of an upright pixel
    rate: float  # nominal frames a second
    first: int  # the first frame's number
    expected_frames: int  # an estimate, for progress
    field_order: FieldOrder | None
    orientation: Orientation
    notes: list[str]

    @property
    def expected_numbers(self) -> range:
        return range(self.first, self.first + min(self.expected_frames, _MOST_EXPECTED))

    @functools.cached_property
    def digest(self) -> str:
        """Of its content."""
        return hashlib.sha256("".join(map(sha256_of, self.files)).encode()).hexdigest()

    @abstractmethod
    def frames(self, start: int | None = None) -> Iterator[Frame]:
        """Decode the plate afresh, from frame `start` on. Raises `DamagedPlateError` after the last good frame."""

    def entry_before(self, number: int) -> int:
        """The frame at which decoding must begin to reach this one."""
        return number

    @abstractmethod
    def default_output(self) -> Path: ...


class DamagedPlateError(InputError):
    """The plate can't be read from `frame` on."""

    def __init__(self, path: Path, frame: int, first: int, cause: str = "is cut short or damaged") -> None:
        advice = f", or swap the part before it with --end {frame - 1}" if frame > first else ""
        super().__init__(f"{path}: the plate {cause} at frame {frame}. Copy or export it again{advice}.")
        self.frame, self._given = frame, (path, frame, first, cause)

    def __reduce__(self) -> tuple[type, tuple[Path, int, int, str]]:
        return type(self), self._given
