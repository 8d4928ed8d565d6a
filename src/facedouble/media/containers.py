"""The video files that can be written, by extension."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

import av


@dataclass(frozen=True)
class Container:
    """`video`, `lossless`, `audio` and `subtitle` name the codec for a track that can't stay in its own."""

    muxer: str
    video: str
    audio: str
    lossless: str | None = None
    subtitle: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    constant_rate: bool = False  # it counts frames, and has no timestamps
    chapters: bool = False
    rotation: bool = False
    timecode: bool = False
    only_holds: tuple[str, ...] = ()  # for muxers whose own list can't be relied on
    never_holds: tuple[str, ...] = ()  # on the muxer's list, but refused by it or by players

    def holds(self, codec: str) -> bool:
        return codec in (self.only_holds or _declared_codecs(self.muxer)) and not codec.startswith(self.never_holds)


@cache
def _declared_codecs(muxer: str) -> set[str]:
    with av.open(io.BytesIO(), "w", format=muxer) as container:
        return container.supported_codecs


MP4 = Container(
    "mp4",
    video="h264",
    audio="aac",
    lossless="hevc",
    subtitle="mov_text",
    chapters=True,
    rotation=True,
    timecode=True,
    never_holds=("ffv1", "png", "pcm_", "truehd", "vorbis"),
)
MOV = Container(
    "mov",
    video="prores",
    audio="pcm_s24le",
    lossless="hevc",
    subtitle="mov_text",
    chapters=True,
    rotation=True,
    timecode=True,
    never_holds=("av1", "vp8", "vp9", "flac", "opus", "truehd", "vorbis"),
)
MATROSKA = Container(
    "matroska", video="h264", audio="flac", lossless="ffv1", subtitle="ass", chapters=True, rotation=True, timecode=True
)
WEBM = Container("webm", video="vp9", audio="libopus", lossless="vp9", subtitle="webvtt", chapters=True, rotation=True)
MXF = Container(
    "mxf",
    video="dnxhd",
    audio="pcm_s24le",
    constant_rate=True,
    timecode=True,
    only_holds=("dnxhd", "mpeg2video", "pcm_s16le", "pcm_s24le"),
)
AVI = Container(
    "avi",
    video="mpeg4",
    audio="pcm_s16le",
    lossless="ffv1",
    constant_rate=True,
    only_holds=("mpeg4", "mjpeg", "ffv1", "huffyuv", "utvideo", "dvvideo", "pcm_s16le", "pcm_s24le"),
)
PROGRAM_STREAM = Container(
    "mpeg",
    video="mpeg2video",
    audio="mp2",
    options={"preload": "0"},  # or it moves every timestamp
    only_holds=("mpeg1video", "mpeg2video", "mp2", "mp3", "ac3"),
)
TRANSPORT_STREAM = Container(
    "mpegts",
    video="h264",
    audio="aac",
    lossless="hevc",
    options={"mpegts_copyts": "1"},
    only_holds=("h264", "hevc", "mpeg2video", "aac", "mp2", "mp3", "ac3", "eac3", "opus"),
)

# Any video that FFmpeg decodes can be named, but in a folder one is known by its extension.
ONLY_READ = (".3gp", ".dv", ".flv", ".m2v", ".mod", ".ogv", ".qt", ".vob", ".wmv", ".y4m")

CONTAINERS = {
    ".mp4": MP4,
    ".m4v": MP4,
    ".mov": MOV,
    ".mkv": MATROSKA,
    ".webm": WEBM,
    ".mxf": MXF,
    ".avi": AVI,
    ".mpg": PROGRAM_STREAM,
    ".mpeg": PROGRAM_STREAM,
    ".ts": TRANSPORT_STREAM,
    ".mts": TRANSPORT_STREAM,
    ".m2ts": TRANSPORT_STREAM,
}
