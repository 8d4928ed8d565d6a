"""Damage that the picture libraries pass over, or report by printing."""

import mmap
import struct
import zlib
from pathlib import Path

_PNG, _JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff"
_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"


def looks_whole(path: Path) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if data[:8] == _PNG:
            return _png_is_whole(data)
        return data[:3] != _JPEG or _jpeg_is_whole(data)


def _png_is_whole(data: mmap.mmap) -> bool:
    at = len(_PNG)
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"IEND":
            return True
        if not kind.isalpha():
            return False
        end = at + 8 + size
        # A viewer ignores a faulty chunk that it can do without, whose name is in lower case.
        if kind[:1].isupper() and zlib.crc32(data[at + 4 : end]).to_bytes(4) != data[end : end + 4]:
            return False
        at = end + 4
    return False


def _jpeg_is_whole(data: mmap.mmap) -> bool:
    """Zeros decode as a picture, so an end that never arrived shows only by its missing marker."""
    at = 2
    while data[at : at + 1] == b"\xff" and data[at : at + 2] != _START_OF_SCAN:  # past any thumbnail's own end
        at += 1 if data[at + 1 : at + 2] == b"\xff" else 2 + int.from_bytes(data[at + 2 : at + 4])
    return data.find(_END_OF_IMAGE, at) >= 0
