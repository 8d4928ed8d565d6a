"""Opening a video file, and decoding it up to its end or to where it breaks."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from facedouble.errors import InputError
from facedouble.media.limits import MAX_PIXELS, check_size, unreadable

THUMBNAILS = Disposition.attached_pic | Disposition.timed_thumbnails

_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own skip the alpha
_PLAYLISTS = ("hls", "dash", "concat", "imf")

# Muxers round a file's stated length, and some count the last packet's duration where others don't.
_LENGTH_TOLERANCE = 0.25  # seconds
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
        for picture in _decode(container, stream) if since is None else _decode_since(container, stream, since):
            if picture.is_corrupt or picture.decode_error_flags:
                raise BrokenStreamError
            yield picture
    except av.FFmpegError as error:
        raise BrokenStreamError from error


def _decode(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    decoder = _decoder(stream)
    packets, end, last_dts, cut = 0, 0.0, None, False
    for packet in container.demux():
        end = max(end, float(((packet.pts or packet.dts or 0) + (packet.duration or 0)) * packet.time_base))
        if packet.stream_index != stream.index or not packet.size:
            continue
        if cut := packet.is_corrupt:
            break
        packets, last_dts = packets + 1, packet.dts
        yield from decoder.decode(packet)
    held_back = decoder.decode(None)
    if cut or _ends_early(container, stream, packets, end):
        # A picture that is shown later than the last packet was decoded may come after one that is lost.
        yield from (picture for picture in held_back if last_dts is not None and (picture.pts or 0) <= last_dts)
        raise BrokenStreamError
    yield from held_back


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
    return decoder


def _ends_early(container: InputContainer, stream: av.VideoStream, packets: int, end: float) -> bool:
    """Whether the header promises more than `packets` pictures, or a later `end` in seconds."""
    match container.format.name.split(",")[0]:
        case "mov":
            return packets < sum(entry.size > 0 for entry in stream.index_entries)
        case "matroska" | "mxf" if container.duration and container.duration_estimation_method == "stream":
            return end < container.duration / av.time_base - _LENGTH_TOLERANCE
        case "avi":
            return end < float(stream.frames * stream.time_base) - _LENGTH_TOLERANCE
    return False
