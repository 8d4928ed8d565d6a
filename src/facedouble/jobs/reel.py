"""Frames by number, from a stream that only runs forwards."""

from collections.abc import Container, Iterable

from facedouble.errors import InputError
from facedouble.media import Frame


class Reel:
    """Decodes up to the frame asked for. Frames passed on the way are held, until released, if they are `wanted`."""

    def __init__(self, frames: Iterable[Frame], wanted: Container[int]) -> None:
        self._frames, self._wanted = iter(frames), wanted
        self._held: dict[int, Frame] = {}

    def at(self, number: int) -> Frame:
        while number not in self._held:
            if (frame := next(self._frames, None)) is None:
                raise InputError(f"The plate no longer has a frame {number}: it changed during the job. Run it again.")
            if frame.number in self._wanted:
                self._held[frame.number] = frame
        return self._held[number]

    def release(self, number: int) -> None:
        """Lets go of this frame and all before it."""
        self._held = {held: frame for held, frame in self._held.items() if held > number}
