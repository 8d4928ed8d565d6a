"""`--holdout`: the artist's own matte of what must stay as it is in the plate."""

from pathlib import Path

import numpy as np

from facedouble.box import Box
from facedouble.compositing.matte import over_shared_chroma
from facedouble.errors import InputError
from facedouble.media import Frame, Plate, open_plate
from facedouble.media.reel import Shuttle
from facedouble.surface import maps

_CODEC_NOISE = 0.02  # this near to black or white counts as exactly that


class Holdout:
    """A still holds for every frame. Call `align` first."""

    def __init__(self, path: Path, plate: Plate) -> None:
        self._own, self._plate = open_plate(path), plate
        if (self._own.width, self._own.height) != (plate.width, plate.height):
            raise InputError(
                f"{path}: the holdout is {self._own.width}×{self._own.height}, but the plate is "
                f"{plate.width}×{plate.height}. Export it at the plate's size."
            )
        self.files = self._own.files
        self._shuttle = Shuttle(self._own)
        self._offset = self._own.first - plate.first  # from the plate's numbers to its own
        self._latest: tuple[int, np.ndarray] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        """A worker opens its own, aligned alike."""
        return Holdout, (self._own.path, self._plate), {"_offset": self._offset}

    def align(self, numbers: range, drawn: list[int]) -> None:
        """Pairs its frames with the plate's `numbers`, of which it must have those in `drawn`."""
        if self._own.kind != "sequence":
            return
        own = range(self._own.first, self._own.first + len(self.files))
        same_numbering = self._plate.kind == "sequence" and (own[0] in numbers or numbers[0] in own)
        if same_numbering or len(own) != len(numbers):
            self._offset = 0
        for number in drawn:
            if number + self._offset not in own:
                raise self._lacks(number)

    def at(self, frame: Frame) -> np.ndarray:
        """h × w: 1 where the plate must stay."""
        wanted = self._own.first if self._own.kind == "still" else frame.number + self._offset
        if not self._latest or self._latest[0] != wanted:
            if (found := self._shuttle.find(wanted)) is None:
                raise self._lacks(frame.number)
            self._latest = wanted, over_shared_chroma(_values(found), frame)
        return self._latest[1]

    def _lacks(self, number: int) -> InputError:
        return InputError(
            f"{self._own.path}: the holdout has nothing for frame {number}. "
            "Export it for the whole plate, or narrow --start and --end."
        )


def _values(frame: Frame) -> np.ndarray:
    """Alpha, unless that is solid, and then brightness. A matte is data, so no transfer applies."""
    values = frame.samples.alpha()
    if values is None or values.min() > 1 - _CODEC_NOISE:
        values = frame.samples.read(Box(0, 0, *frame.samples.size)) @ maps.LUMA
    values = np.where(values > 1 - _CODEC_NOISE, 1, values * (values > _CODEC_NOISE))
    return frame.orientation.upright(values.astype(np.float32))
