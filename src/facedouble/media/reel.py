"""Frames by number."""

from collections.abc import Container, Iterable, Iterator

from facedouble.errors import InputError
from facedouble.media import Frame, Plate

_WORTH_A_SEEK = 12  # frames skipped; opening a video again costs about as much


class Reel:
    """Decodes up to the frame asked for. Frames passed on the way are held, until released, if they are `wanted`."""

    def __init__(self, frames: Iterable[Frame], wanted: Container[int]) -> None:
        self._frames, self._wanted = iter(frames), wanted
        self._held: dict[int, Frame] = {}

    def at(self, number: int) -> Frame:
        while number not in self._held:
            if (frame := next(self._frames, None)) is None:
                raise _lost(number)
            if frame.number in self._wanted:
                self._held[frame.number] = frame
        return self._held[number]

    def release(self, number: int) -> None:
        """Lets go of this frame and all before it."""
        self._held = {held: frame for held, frame in self._held.items() if held > number}


class Shuttle:
    """Single frames in any order. It decodes on where that is quicker than a seek."""

    def __init__(self, plate: Plate) -> None:
        self._plate = plate
        self._frames: Iterator[Frame] = iter(())
        self._latest: Frame | None = None

    def at(self, number: int) -> Frame:
        if (frame := self.find(number)) is None:
            raise _lost(number)
        return frame

    def find(self, number: int) -> Frame | None:
        """None past the plate's end."""
        worth_a_seek = _WORTH_A_SEEK if self._plate.kind == "video" else 2
        if not (self._latest and self._plate.entry_before(number) - worth_a_seek <= self._latest.number <= number):
            self._frames, self._latest = self._plate.frames(number), None
        while not self._latest or self._latest.number < number:
            self._latest = next(self._frames, None)
            if not self._latest:
                break
        return self._latest

    def rest(self) -> None:
        """Closes the decoder, which holds a good many frames."""
        self._frames, self._latest = iter(()), None


def _lost(number: int) -> InputError:
    return InputError(f"The plate no longer has a frame {number}: it changed during the job. Run it again.")
