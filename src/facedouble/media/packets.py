"""A segment of an encoded picture track, kept until the whole file can be put together.

No container stores an encoder's packets and their decoding order untouched for every codec, so this is a bare list.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
from av.packet import PacketSideData, packet_sidedata_type_from_literal

_SHOWN, _PACKET, _SIDE_DATA = range(3)
_HEADER = struct.Struct("<Bqqq?")


class Shown(NamedTuple):
    """A frame's place in the output."""

    position: int  # counted from the plate's first frame
    pts: int
    duration: int
    spliced: bool  # the plate's own packet stands for it


def store(file: BinaryIO, entry: Shown | av.Packet) -> None:
    if isinstance(entry, Shown):
        file.write(_HEADER.pack(_SHOWN, *entry))
        return
    for side in entry.iter_sidedata():  # VP9 carries its alpha here
        kind = packet_sidedata_type_from_literal(side.data_type)  # type: ignore[arg-type]
        file.writelines([_HEADER.pack(_SIDE_DATA, kind, 0, side.data_size, False), bytes(side)])
    file.writelines([_HEADER.pack(_PACKET, entry.pts, entry.dts, entry.size, entry.is_keyframe), memoryview(entry)])


def stored(path: Path) -> Iterator[Shown | av.Packet]:
    side_data = []
    with path.open("rb") as file:
        while header := file.read(_HEADER.size):
            kind, first, second, size, flag = _HEADER.unpack(header)
            if kind == _SHOWN:
                yield Shown(first, second, size, flag)
            elif kind == _SIDE_DATA:
                side_data.append(PacketSideData(first, size))  # type: ignore[call-arg]
                side_data[-1].update(file.read(size))
            else:
                packet: av.Packet = av.Packet(size)
                file.readinto(memoryview(packet))
                packet.pts, packet.dts, packet.is_keyframe = first, second, flag
                while side_data:
                    packet.set_sidedata(side_data.pop())
                yield packet
