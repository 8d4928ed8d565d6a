"""A video's packets, for as long as its container vouches for them."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
from av.container import InputContainer

from facedouble.media.framing import WALKS, WHOLE, Bytes, Walk
from facedouble.media.transport import Transport

# Muxers round a file's stated length, and some count the last packet's duration where others don't.
_LENGTH_TOLERANCE = 0.25  # seconds
_UNSTATED_AVI_FRAMES = 1 << 30  # what FFmpeg writes into a pipe


@contextmanager
def trusted_packets(container: InputContainer, stream: av.VideoStream) -> Iterator["TrustedPackets"]:
    with Path(container.name.removeprefix("file:")).open("rb") as file:
        yield TrustedPackets(container, stream, Bytes(file))


def packets_until_break(container: InputContainer, stream: av.VideoStream) -> Iterator[av.Packet]:
    """Of every track. What follows a break could stop a muxer, and decoding has reported it already."""
    with trusted_packets(container, stream) as packets, suppress(av.InvalidDataError):
        yield from packets.of_every_track()


class TrustedPackets:
    """Iterate once, then ask `is_broken`."""

    is_broken = True
    may_stop_anywhere = False  # then a last picture that is not whole is no damage

    def __init__(self, container: InputContainer, stream: av.VideoStream, file: Bytes) -> None:
        self._container, self._stream, self._size = container, stream, file.size
        self._format = container.format.name.split(",")[0]
        self._walk: Walk = WALKS[self._format](file) if self._format in WALKS else iter([WHOLE])
        if self._format == "mpegts":
            transport = Transport(file)
            self._walk, self.may_stop_anywhere = transport.walk(stream.id), transport.ends_between_packets
        self._whole_until = 0.0
        self._count, self._seconds, self._end = 0, 0.0, 0

    def __iter__(self) -> Iterator[av.Packet]:
        pictures = filter(self._is_picture, self.of_every_track())
        if self._format in ("mpegts", "mpeg"):  # a recording begins wherever the broadcast was
            return itertools.dropwhile(lambda packet: not packet.is_keyframe, pictures)
        return pictures

    def of_every_track(self) -> Iterator[av.Packet]:
        for packet in self._container.demux():
            shown_until = ((packet.pts or packet.dts or 0) + (packet.duration or 0)) * packet.time_base
            self._seconds = max(self._seconds, float(shown_until))
            if not self._is_picture(packet):
                if self._is_whole_until((packet.pos or 0) + packet.size):
                    yield packet
                continue
            self._end = (self._end if packet.pos is None else packet.pos) + packet.size
            # FFmpeg also marks the joins in a transport stream as corrupt.
            if (packet.is_corrupt and self._format != "mpegts") or not self._is_whole_until(self._end):
                return
            self._count += 1
            yield packet
        self.is_broken = not self._is_whole_until(WHOLE) or self._ends_early()

    def _is_picture(self, packet: av.Packet) -> bool:
        return packet.stream_index == self._stream.index and packet.size > 0

    def _is_whole_until(self, offset: float) -> bool:
        while self._whole_until < offset and (reached := next(self._walk, None)) is not None:
            self._whole_until = reached
        return self._whole_until >= offset

    def _ends_early(self) -> bool:
        """Whether the header promises more pictures or a later end."""
        container, stream = self._container, self._stream
        match self._format:
            case "mov":
                return self._count < sum(entry.size > 0 for entry in stream.index_entries)
            case "matroska" | "mxf" if container.duration and container.duration_estimation_method == "stream":
                return self._seconds < container.duration / av.time_base - _LENGTH_TOLERANCE
            case "avi" if stream.frames < _UNSTATED_AVI_FRAMES:
                return self._seconds < float(stream.frames * stream.time_base) - _LENGTH_TOLERANCE
            case "yuv4mpegpipe":
                return self._end < self._size
        return False
