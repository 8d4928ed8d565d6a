"""Opening a video file, and decoding it up to its end or to where it breaks."""

import itertools
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from facedouble.errors import InputError
from facedouble.media.demuxing import TrustedPackets, trusted_packets
from facedouble.media.limits import MAX_PIXELS, check_size, unreadable

THUMBNAILS = Disposition.attached_pic | Disposition.timed_thumbnails

_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own skip the alpha
_PLAYLISTS = ("hls", "dash", "concat", "imf")

_MOST_REORDERED = 16  # pictures, as in H.264
_SEEK_EARLY = 0.3  # seconds; formats without an index go by when a picture is decoded, which is before it is shown


class BrokenStreamError(Exception):
    """The next picture is missing or damaged."""


def open_container(path: Path) -> InputContainer:
    # The prefix keeps a name such as "rtp:take1.mov" a name, and the whitelist keeps playlists off the network.
    options = {"protocol_whitelist": "file", "max_pixels": str(MAX_PIXELS)}
    try:
        container = av.open(f"file:{path}", "r", options=options)
    except av.FFmpegError as error:
        raise unreadable(path, "a video") from error
    if container.format.name in _PLAYLISTS:
        container.close()
        raise InputError(f"{path}: this is a playlist that points to other files. Name the video itself.")
    return container


def main_stream(container: InputContainer, path: Path) -> av.VideoStream:
    streams = [stream for stream in container.streams.video if not stream.disposition & THUMBNAILS]
    if not streams:
        holds = "sound but no picture" if container.streams.audio else "no picture"
        raise InputError(f"{path}: it has {holds}. Name a file with video in it.")
    best = container.streams.best("video")
    stream = next((stream for stream in streams if stream is best), streams[0])
    if stream.cctx is None:
        raise InputError(f"{path}: its video codec can't be decoded. Export it as ProRes, DNxHR or H.264.")
    check_size(path, stream.cctx.width, stream.cctx.height)
    return stream


def decode(container: InputContainer, stream: av.VideoStream, since: int | None = None) -> Iterator[av.VideoFrame]:
    """Every picture, in the order shown. Raises `BrokenStreamError` where they stop being whole.

    `since` is the timestamp of a key picture to begin at.
    """
    try:
        if since is not None:
            yield from map(_whole, _decode_since(container, stream, since))
            return
        with trusted_packets(container, stream) as packets:
            yield from _decode(packets, _decoder(stream))
    except av.FFmpegError as error:
        raise BrokenStreamError from error


def _is_damaged(picture: av.VideoFrame) -> bool:
    return bool(picture.is_corrupt or picture.decode_error_flags)


def _whole(picture: av.VideoFrame) -> av.VideoFrame:
    if _is_damaged(picture):
        raise BrokenStreamError
    return picture


def _decode(packets: TrustedPackets, decoder: av.VideoCodecContext) -> Iterator[av.VideoFrame]:
    """A picture may be built on one that is shown after it, so it waits until that is known to be whole."""
    awaits: dict[int | None, int] = {}  # by a picture's timestamp, the latest one that is decoded no later than it
    waiting: deque[av.VideoFrame] = deque()

    def released(pictures: list[av.VideoFrame]) -> Iterator[av.VideoFrame]:
        for picture in pictures:
            waiting.append(_whole(picture))
            while waiting and (len(waiting) > _MOST_REORDERED or awaits.get(waiting[0].pts, 0) <= (picture.pts or 0)):
                awaits.pop(waiting[0].pts, None)
                yield waiting.popleft()

    last, latest = None, 0
    for packet in packets:
        if last is not None:
            yield from released(decoder.decode(last))
        if packet.pts is not None:
            awaits[packet.pts] = latest = packet.pts if packet.is_keyframe else max(latest, packet.pts)
        last = packet
    yield from released(_last_pictures(last, packets, decoder))
    yield from waiting
    if packets.is_broken:
        raise BrokenStreamError


def _last_pictures(
    last: av.Packet | None, packets: TrustedPackets, decoder: av.VideoCodecContext
) -> list[av.VideoFrame]:
    if last is None:
        return []
    pictures = decoder.decode(last) + decoder.decode(None)
    if packets.is_broken and decoder.has_b_frames:
        # A picture that is shown later than the last packet was decoded may come after one that is lost.
        return [picture for picture in pictures if last.dts is not None and (picture.pts or 0) <= last.dts]
    if packets.may_stop_anywhere:
        return [picture for picture in pictures if not (picture.pts == last.pts and _is_damaged(picture))]
    return pictures


def _decode_since(container: InputContainer, stream: av.VideoStream, since: int) -> Iterator[av.VideoFrame]:
    container.seek(since - round(_SEEK_EARLY / stream.time_base), stream=stream)
    decoder = _decoder(stream)
    packets = itertools.dropwhile(
        lambda packet: since not in (packet.pts, packet.dts) or not packet.is_keyframe, container.demux(stream)
    )
    for packet in itertools.chain((packet for packet in packets if packet.size), [None]):
        # An open GOP begins with pictures that are shown before its key picture.
        yield from (picture for picture in decoder.decode(packet) if picture.pts is None or picture.pts >= since)


def _decoder(stream: av.VideoStream) -> av.VideoCodecContext:
    decoder = stream.cctx
    if decoder.name in _ALPHA_DECODERS and "alpha_mode" in map(str.lower, stream.metadata):
        decoder = av.Codec(_ALPHA_DECODERS[decoder.name], "r").create("video")
        for tag in ("colorspace", "color_range", "color_primaries", "color_trc"):
            setattr(decoder, tag, getattr(stream.cctx, tag))
    decoder.options, decoder.thread_type = {"max_pixels": str(MAX_PIXELS)}, "AUTO"
    if decoder.name == "png":  # other decoders would then stop at harmless slips that real cameras make
        decoder.options |= {"err_detect": "crccheck+explode"}
    return decoder
