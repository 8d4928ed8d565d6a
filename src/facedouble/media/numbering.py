"""The names of a sequence's files."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from facedouble.errors import InputError
from facedouble.media.image_files import READABLE
from facedouble.media.limits import MAX_FRAME_DIGITS

FRAME_FIELD = re.compile(r"%(?:0[0-9]{1,2})?d|#+(?![#0-9])")  # plate.%04d.exr and plate.####.exr, but not take#2.mkv
_PATTERN = re.compile(rf"(.*?)({FRAME_FIELD.pattern})([^#%]*)", re.DOTALL)
_NUMBERED = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)


@dataclass(frozen=True)
class Numbering:
    folder: Path
    prefix: str
    digits: int  # numbers are padded with zeros to this many
    suffix: str

    @classmethod
    def parse(cls, path: Path) -> Self | None:
        """From `plate.%04d.exr` or `plate.####.exr`."""
        if not (match := _PATTERN.fullmatch(path.name)):
            return None
        prefix, field, suffix = match.groups()
        return cls(path.parent, prefix, field.count("#") or int(field[1:-1] or 1), suffix)

    @classmethod
    def of_folder(cls, folder: Path) -> Self:
        """From a folder that holds one sequence."""
        lengths = defaultdict(list)
        for file in folder.iterdir():
            match = _NUMBERED.fullmatch(file.stem)
            if match and file.suffix.lower() in READABLE and not file.name.startswith("."):
                lengths[match[1], match[3] + file.suffix].append(len(match[2]))
        found = [cls(folder, prefix, min(digits), suffix) for (prefix, suffix), digits in sorted(lengths.items())]
        if not found:
            raise InputError(f"{folder}: the folder holds no numbered pictures. Name a video, a still or a sequence.")
        if len(found) > 1:
            raise InputError(f"{folder}: the folder holds {len(found)} sequences. Name one, as in {found[0].pattern}.")
        return found[0]

    @property
    def pattern(self) -> Path:
        return self.folder / f"{self.prefix}%0{self.digits}d{self.suffix}"

    def file(self, number: int) -> Path:
        return self.folder / f"{self.prefix}{number:0{self.digits}d}{self.suffix}"

    def numbers(self) -> list[int]:
        """The frames on disk, in order. There may be gaps."""
        shape = re.compile(f"{re.escape(self.prefix)}([0-9]+){re.escape(self.suffix)}")
        names = {file.name for file in self.folder.iterdir()} if self.folder.is_dir() else set()
        candidates = {int(match[1]) for match in map(shape.fullmatch, names) if match}
        found = sorted(number for number in candidates if self.file(number).name in names)
        if not found:
            raise InputError(f"{self.pattern}: no file has such a name. Check the folder and the number of digits.")
        if found[-1] >= 10**MAX_FRAME_DIGITS:
            raise InputError(
                f"{self.file(found[-1])}: its number has over {MAX_FRAME_DIGITS} digits. Rename the files."
            )
        return found
