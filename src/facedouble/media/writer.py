"""What every kind of output has in common."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from pathlib import Path

from facedouble.media.frame import Frame


class Writer(AbstractContextManager, ABC):
    """The files are whole once the `with` block ends without an error."""

    files: list[Path]
    notes: list[str]  # what was converted or left out, a line each

    @abstractmethod
    def write(self, frame: Frame) -> None:
        """Add the plate's next frame."""
