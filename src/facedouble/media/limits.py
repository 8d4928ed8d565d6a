"""What is checked of a file before any of it is decoded."""

import os
from pathlib import Path

from facedouble.errors import InputError

MOST_HD_PIXELS = 2048 * 1152
MAX_PIXELS = 16384 * 8192  # four times an 8K frame, and more than a 100-megapixel photograph
MAX_BYTES = 4 << 30  # of one picture's channels and parts together: a 4K frame with 240 half-float channels
MAX_FRAME_DIGITS = 18  # a frame's number must fit in 64 bits

_MOST_STRETCH = 8  # anamorphic lenses reach 2
_LEAST_FRAME_BYTES = 8  # a container's own share of a frame


def check_name(path: Path) -> None:
    """Refuses one that the system can't look up, as it is too long or lies in a closed folder."""
    try:
        path.exists()
    except OSError as error:
        raise InputError(f"{path}: it can't be read ({error.strerror}). Check the name.") from error


def check_readable(path: Path) -> None:
    check_name(path)
    if not path.exists():
        raise InputError(f"{path}: no such file. Check the name.")
    if not path.is_file():
        raise InputError(f"{path}: this is not a file. Name a video or a picture.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path}: no permission to read it. Change its permissions or use a copy.")
    if path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty. Copy or download it again.")


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise too_large(path)


def check_bytes(path: Path, count: int) -> None:
    if count > MAX_BYTES:
        raise InputError(f"{path}: its channels come to over the limit of {MAX_BYTES >> 30} GB. Export fewer layers.")


def plausible_frames(path: Path, stated: int) -> int:
    """A header may claim any number. One that was written to a pipe claims a billion."""
    return max(1, min(stated, path.stat().st_size // _LEAST_FRAME_BYTES))


def plausible_aspect(stated: float) -> float:
    """Of a pixel. Noise in a header would stretch the picture past every limit."""
    return stated if 1 / _MOST_STRETCH <= stated <= _MOST_STRETCH else 1.0


def too_large(path: Path) -> InputError:
    return InputError(f"{path}: the picture is over the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down.")


def unreadable(path: Path, wanted: str) -> InputError:
    """The error for a file that no reader takes. `wanted` is what it should have been, such as "a picture"."""
    with path.open("rb") as file:
        start = file.read(256).lstrip().lower()
    if start.startswith((b"<!doctype html", b"<html")):
        return InputError(f"{path}: this is a web page, not {wanted}. Download the file itself again.")
    return InputError(f"{path}: it is damaged, or not {wanted} in a known format. Copy or export it again.")
