"""Which files a name stands for, and where their sidecar lies."""

import os
import re
from pathlib import Path

from facedouble.media.numbering import FRAME_FIELD

SIDECAR_SUFFIX = ".c2pa"
DIGITS = re.compile(r"(\d+)")


def sidecar_for(output: Path) -> Path:
    """`a.mkv.c2pa` for `a.mkv`, `a.frames.exr.c2pa` for `a.####.exr`, and `label.c2pa` inside an existing folder."""
    if output.is_dir():
        return output / f"label{SIDECAR_SUFFIX}"
    # The whole name is kept, so that a.mkv and a.webm don't share a sidecar.
    return output.with_name(FRAME_FIELD.sub("frames", output.name) + SIDECAR_SUFFIX)


def possible_sidecars(file: Path) -> list[Path]:
    """Where a file's label may lie: it was written alone, as a frame of a sequence, or into a folder."""
    name = file.name
    patterns = [file.with_name(f"{name[: run.start()]}#{name[run.end() :]}") for run in DIGITS.finditer(file.stem)]
    return [sidecar_for(output) for output in (file, *patterns, file.parent)]


def files_of(path: Path) -> list[Path]:
    """The existing files that a file's name, a sequence pattern or a folder stands for, in frame order."""
    if path.is_file():
        return [path]
    if path.is_dir():
        files = [file for file in path.iterdir() if not file.name.startswith(".") and file.suffix != SIDECAR_SUFFIX]
    elif path.parent.is_dir():
        frame_name = re.compile(r"\d+".join(map(re.escape, FRAME_FIELD.split(path.name))))
        files = [file for file in path.parent.iterdir() if frame_name.fullmatch(file.name)]
    else:
        files = []
    return in_frame_order([file for file in files if file.is_file()])


def in_frame_order(files: list[Path]) -> list[Path]:
    """Sorted by name, with numbers by their value, so that frame 9 comes before frame 10."""

    def key(file: Path) -> list[str | int]:
        return [int(part) if index % 2 else part for index, part in enumerate(DIGITS.split(os.fspath(file)))]

    return sorted(files, key=key)
