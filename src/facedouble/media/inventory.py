"""What a file holds besides its pictures."""

from dataclasses import dataclass, field

import av
from av.stream import Stream
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from facedouble.media.decoding import open_container
from facedouble.media.image_files import load_image
from facedouble.media.plate import Plate

_LONGEST_VALUE = 200  # characters; a colour profile has thousands


@dataclass(frozen=True)
class Inventory:
    tags: list[tuple[str, str]]
    sound: list[str] = field(default_factory=list)
    subtitles: dict[str, list[tuple[float, str]]] = field(default_factory=dict)  # by track: seconds and text


def inventory(plate: Plate) -> Inventory:
    """For a sequence, that of its first frame."""
    if plate.kind != "video":
        attributes = load_image(plate.files[0]).spec.extra_attribs
        return Inventory([(attribute.name, str(attribute.value)[:_LONGEST_VALUE]) for attribute in attributes])
    with open_container(plate.path) as container:
        tags = list(container.metadata.items())
        for stream in container.streams:
            tags += [(f"Track {stream.index + 1}: {key}", value) for key, value in stream.metadata.items()]
        for count, chapter in enumerate(container.chapters(), 1):
            tags += [(f"Chapter {count}: {key}", value) for key, value in chapter["metadata"].items()]
        texts = container.streams.subtitles
        found = Inventory(tags, list(map(_name, container.streams.audio)), {_name(stream): [] for stream in texts})
        for packet in container.demux(texts) if texts else ():
            if isinstance(packet.stream, SubtitleStream):
                found.subtitles[_name(packet.stream)] += _lines(packet.stream, packet)
    return found


def _name(stream: Stream) -> str:
    details = [stream.cctx.codec.canonical_name if stream.cctx else None, stream.metadata.get("language")]
    return f"Track {stream.index + 1} ({', '.join(filter(None, details))})"


def _lines(stream: SubtitleStream, packet: av.Packet) -> list[tuple[float, str]]:
    if not (packet.size and stream.cctx and stream.cctx.codec.text_sub):
        return []
    seconds = float((packet.pts or 0) * (packet.time_base or 0))
    texts = (one.dialogue for one in stream.cctx.decode2(packet) or () if isinstance(one, AssSubtitle))
    return [(seconds, text.decode(errors="replace")) for text in texts if text]
