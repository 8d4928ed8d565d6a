"""Follows the sizes and checksums that a container declares, because FFmpeg steps over a broken one in silence.

A walk yields offsets before which all is sound, and ends with `WHOLE` if it met no flaw.
"""

import io
import math
import re
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import BinaryIO

WHOLE = math.inf
Walk = Iterator[float]

_MOST_PADDING = 1 << 16  # bytes that fill a last block. More is a download that never arrived
_OVERWRITTEN = 16  # bytes
_BLOCK = 1 << 20  # bytes read at a time


class Bytes:
    """A file, read by offset."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.size = file, file.seek(0, io.SEEK_END)

    def read(self, at: int, count: int) -> bytes:
        self._file.seek(max(0, min(at, self.size)))
        return self._file.read(count)

    def number(self, at: int, count: int) -> int:
        return int.from_bytes(self.read(at, count))

    def ends_at(self, at: int) -> bool:
        """Whether nothing but padding follows. Zeros that begin well before here have overwritten something."""
        if not 0 < self.size - at <= _MOST_PADDING:
            return at == self.size
        return any(self.read(at - _OVERWRITTEN, _OVERWRITTEN)) and not self.read(at, _MOST_PADDING).strip(b"\0\xff")

    def crc32(self, start: int, end: int) -> int:
        crc = 0
        for at in range(start, end, _BLOCK):
            crc = zlib.crc32(self.read(at, min(_BLOCK, end - at)), crc)
        return crc


_SEGMENT, _CLUSTER, _CUES, _TAGS, _CRC = 0x18538067, 0x1F43B675, 0x1C53BB6B, 0x1254C367, 0xBF
_NUMBERS = (_CRC, 0xE7, 0xA7, 0xAB)  # of 8 bytes at most
# All that RFC 9559 allows down to a cluster's blocks. Most other bytes would pass for an element too.
_ELEMENTS = {
    *(0x1A45DFA3, _SEGMENT, 0xEC, 0x5854, 0xA3, 0xA0, *_NUMBERS),
    *(0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1941A469, 0x1043A770, _CUES, _TAGS, _CLUSTER),
}


def _matroska(file: Bytes) -> Walk:
    at, end, has_begun = 0, None, False  # a live recording states no end
    while at != end and (element := _element(file, at)):
        yield at
        name, body, size = element
        if name == _SEGMENT:
            at, end = body, body + size if size else None
        elif name == _CLUSTER:
            if size and body + size <= file.size and not _checksum_holds(file, body, body + size):
                return
            at, has_begun = body, True
        elif size is not None and body + size <= file.size:
            at = body + size
        elif has_begun and name in (_CUES, _TAGS):  # they follow the last picture
            end = at
        else:
            return
    if at == end or (end is None and file.ends_at(at)):
        yield WHOLE
    elif at == file.size:
        yield at


def _element(file: Bytes, at: int) -> tuple[int, int, int | None] | None:
    """An EBML element's ID, where its body starts, and its size if that is stated."""
    head = file.read(at, 12)
    if not head or (named := 9 - head[0].bit_length()) >= len(head):
        return None
    if (sized := 9 - head[named].bit_length()) > min(8, len(head) - named):
        return None
    unstated = (1 << 7 * sized) - 1
    size = int.from_bytes(head[named : named + sized]) & unstated
    if (name := int.from_bytes(head[:named])) not in _ELEMENTS or (name in _NUMBERS and size > 8):
        return None
    return name, at + named + sized, None if size == unstated else size


def _checksum_holds(file: Bytes, start: int, end: int) -> bool:
    first = _element(file, start)
    if not first or (first[0], first[2]) != (_CRC, 4):
        return True
    return file.read(first[1], 4) == struct.pack("<I", file.crc32(first[1] + 4, end))


_FOURCC = re.compile(rb"[ -~]{4}")


def _avi(file: Bytes) -> Walk:
    at, end = 0, 0  # of the latest list of pictures, which is left unstated in a pipe
    while len(head := file.read(at, 12)) >= 8 and _FOURCC.match(head):
        yield at
        size = int.from_bytes(head[4:8], "little")
        if head[:4] == b"RIFF" or (head[:4] == b"LIST" and head[8:] in (b"movi", b"rec ")):
            end = (at + 8 + size if 4 < size < 0xFFFFFFFF else -1) if head[8:] == b"movi" else end
            at += 12
        elif at + 8 + size <= file.size:
            at = min(at + 8 + size + size % 2, file.size)
        else:
            break
    if at >= end > 0 or (end <= 0 and file.ends_at(at)):
        yield WHOLE
    elif at == file.size:
        yield at


def _quicktime(file: Bytes) -> Walk:
    """Only fragments are followed. A plain file lists its pictures up front, and cameras append what they like."""
    at, kind, fragmented = 0, b"", False
    while len(head := file.read(at, 16)) >= 8 and _FOURCC.match(head, 4):
        yield at
        size, kind = struct.unpack_from(">I4s", head)
        size = int.from_bytes(head[8:]) if size == 1 else size or file.size - at
        if kind == b"mfra" or size < 8:
            break
        fragmented |= kind == b"moof"
        at += size
    if not fragmented or kind == b"mfra" or (file.ends_at(at) and kind != b"moof"):
        yield WHOLE
    elif at + 8 > file.size:
        yield file.size


_FLV_TAG = re.compile(rb"[\x08\x09\x12\x0f].{7}\0\0\0", re.DOTALL)  # sound, picture or script; size and time; stream 0
_FLV_SIZE = re.compile(rb"\x08filesize\0(.{8})", re.DOTALL)
_FLV_SLACK = 64  # bytes; tools that add an index miscount a little


def _flv(file: Bytes) -> Walk:
    at = file.number(5, 4) + 4
    stated = _FLV_SIZE.search(file.read(at, 4096))
    end = struct.unpack(">d", stated[1])[0] if stated else 0
    while _FLV_TAG.match(head := file.read(at, 11)):
        yield at
        at += 11 + int.from_bytes(head[1:4]) + 4
    if file.ends_at(at) and not at + _FLV_SLACK < end:
        yield WHOLE
    elif at <= file.size < at + 11:
        yield at


_MXF_KEY = bytes.fromhex("060e2b34")
_MXF_PARTITION = bytes.fromhex("060e2b34020501010d01020101")
_MXF_FOOTER = 4
_MXF_RUN_IN = 1 << 16  # bytes that may come before the header


def _mxf(file: Bytes) -> Walk:
    at, promises_footer = max(0, file.read(0, _MXF_RUN_IN).find(_MXF_PARTITION)), False
    while len(head := file.read(at, 25)) > 16 and head.startswith(_MXF_KEY):
        yield at
        sized = head[16] & 0x7F if head[16] & 0x80 else 0
        body, size = at + 17 + sized, int.from_bytes(head[17 : 17 + sized]) if sized else head[16]
        if head.startswith(_MXF_PARTITION):
            if head[13] == _MXF_FOOTER:
                yield WHOLE
                return
            promises_footer |= file.number(body + 24, 8) > 0
        at = body + size
    if file.ends_at(at) and not promises_footer:
        yield WHOLE
    elif at + 17 > file.size:
        yield file.size


def _ogg(file: Bytes) -> Walk:
    at = 0
    while len(head := file.read(at, 27)) == 27 and head.startswith(b"OggS"):
        yield at
        at += 27 + head[26] + sum(file.read(at + 27, head[26]))
    if file.ends_at(at):
        yield WHOLE


_ASF_TAIL = 1 << 14  # bytes; a frame is spread over packets of some kB, whose own sizes we don't follow


def _asf(file: Bytes) -> Walk:
    """The header's size leads to the data's, which a broadcast leaves at 0."""
    data = int.from_bytes(file.read(16, 8), "little")
    yield WHOLE if data + int.from_bytes(file.read(data + 16, 8), "little") <= file.size else file.size - _ASF_TAIL


def _gif(file: Bytes) -> Walk:
    """A picture ends with an empty block. Many files lack the trailer that should follow the last."""
    tail = file.read(file.size - _MOST_PADDING, _MOST_PADDING)
    yield WHOLE if tail.rstrip(b"\0\r\n").endswith(b"\0;") or re.search(rb"[^\0]\0\Z", tail) else file.size - 1


_START_CODE, _PACK, _PROGRAM_END = b"\0\0\1", 0xBA, 0xB9
_VIDEO_CD_SECTOR, _VIDEO_CD_GAP = 2324, 20  # bytes; such a disc has empty sectors, and zeros after its sound


def _program_stream(file: Bytes) -> Walk:
    opening = file.read(0, _BLOCK)
    at = opening.find(_START_CODE + bytes([_PACK]))
    if at < 0 or opening.startswith(b"RIFF"):  # a disc's raw sectors, with their own headers in between
        yield WHOLE
        return
    while not file.ends_at(at):
        head = file.read(at, 14)
        if head.startswith(_START_CODE) and head[3:4] >= bytes([_PROGRAM_END]):
            yield at
            if head[3] == _PACK:
                at += 12 if head[4:5] < b"\x40" else 14 + (head[-1] & 7)  # MPEG-1 or MPEG-2
            else:
                at += 4 if head[3] == _PROGRAM_END else 6 + int.from_bytes(head[4:6])
        elif (gap := _zeros_before_start_code(file, at)) and gap % _VIDEO_CD_SECTOR <= _VIDEO_CD_GAP:
            at += gap
        else:
            return
    yield WHOLE


def _zeros_before_start_code(file: Bytes, at: int) -> int:
    for reach in (2 * _VIDEO_CD_GAP, _BLOCK):  # the short kind is frequent
        if (gap := (data := file.read(at, reach)).find(_START_CODE)) >= 0:
            return 0 if any(data[:gap]) else gap
    return 0


WALKS: dict[str, Callable[[Bytes], Walk]] = {
    "matroska": _matroska,
    "avi": _avi,
    "mov": _quicktime,
    "flv": _flv,
    "mxf": _mxf,
    "ogg": _ogg,
    "asf": _asf,
    "gif": _gif,
    "mpeg": _program_stream,
}
