"""Carrying a plate's sound, subtitles, chapters and tags over to the output."""

from collections.abc import Callable, Generator, Mapping
from functools import partial

import av
from av.container import InputContainer, OutputContainer
from av.stream import AttachmentStream, Stream
from av.subtitles.stream import SubtitleStream

from facedouble.media.containers import MATROSKA, MXF, Container
from facedouble.media.decoding import THUMBNAILS
from facedouble.media.demuxing import packets_until_break
from facedouble.media.encoding import Encoding

# Tags that describe the old encoding, in lower case. Matroska's may end in a language.
_STALE_TAGS = ("encoder", "major_brand", "minor_version", "compatible_brands", "duration", "bps", "number_of_", "_stat")
_IMPERSONAL_TAGS = {"language", "timecode", "filename", "mimetype"}

_CONVERTED_RATE = 48000  # the one rate that MXF, Opus and every other codec here share
_BITS_PER_CHANNEL = 128000

Route = Callable[[av.Packet], list[av.Packet]]


def kept_tags(tags: Mapping[str, str], private: bool) -> dict[str, str]:
    fresh = {key: value for key, value in tags.items() if not key.lower().startswith(_STALE_TAGS)}
    return {key: value for key, value in fresh.items() if not private or key.lower() in _IMPERSONAL_TAGS}


class Tracks:
    """Everything in a plate but its picture, muxed in step with the frames that are written."""

    def __init__(
        self, source: InputContainer, video: av.VideoStream, output: OutputContainer, encoding: Encoding
    ) -> None:
        self.notes: list[str] = []
        self._source, self._video, self._output, self._encoding = source, video, output, encoding
        self._routes: dict[int, Route] = {}
        self._pictures = self._copy_between_pictures()
        self._next: av.Packet | None = None

    def add(self, stream: Stream) -> Stream | None:
        """The output's counterpart of one of the plate's streams, if it can have one."""
        container = self._encoding.container
        name = f"Track {stream.index + 1} ({stream.type})"
        if isinstance(stream, av.AudioStream | SubtitleStream) and stream.cctx:
            codec = stream.cctx.codec
            if self._encoding.same_container or _fits(stream, container):
                copy = self._output.add_stream_from_template(stream)
                self._routes[stream.index] = partial(_copy, copy)
                return copy
            converted = self._converted(stream)
            if converted and converted.cctx:
                new_name = converted.cctx.codec.canonical_name
                self.notes.append(f"{name} was converted from {codec.canonical_name} to {new_name}.")
                return converted
        elif isinstance(stream, AttachmentStream):
            if container is MATROSKA and _is_font(stream):
                return self._output.add_stream_from_template(stream)
        elif stream.type == "data" and _made_by_muxer(stream):
            return None
        self.notes.append(f"{'The thumbnail' if stream.disposition & THUMBNAILS else name} was left out.")
        return None

    def advance(self, pts: int) -> av.Packet | None:
        """Copy what the plate stores ahead of the picture shown at `pts`, and return that picture's packet if met."""
        found = None
        while packet := self._next or next(self._pictures, None):
            self._next = packet
            if (packet.dts or 0) > pts:
                break
            self._next, found = None, packet if packet.pts == pts else found
        return found

    def finish(self) -> None:
        for _ in self._pictures:
            pass

    def close(self) -> None:
        self._pictures.close()

    def _copy_between_pictures(self) -> Generator[av.Packet, None, None]:
        for packet in packets_until_break(self._source, self._video):
            if packet.stream_index == self._video.index and packet.size:
                yield packet
            elif (route := self._routes.get(packet.stream_index)) and not packet.is_corrupt:
                self._output.mux(route(packet))

    def _converted(self, stream: av.AudioStream | SubtitleStream) -> Stream | None:
        container = self._encoding.container
        if isinstance(stream, av.AudioStream):
            channels = stream.cctx.layout.nb_channels
            sound = self._output.add_stream(container.audio, _CONVERTED_RATE)
            assert isinstance(sound, av.AudioStream)
            # By count, since encoders refuse the unnamed channels of PCM. MPEG's layer 2 has only two.
            sound.cctx.layout = f"{min(channels, 2) if container.audio == 'mp2' else channels}c"
            sound.cctx.bit_rate = _BITS_PER_CHANNEL * sound.cctx.layout.nb_channels
            self._routes[stream.index] = partial(_convert_sound, stream, sound)
            return sound
        if not (container.subtitle and stream.cctx.codec.text_sub):
            return None
        text = self._output.add_stream(container.subtitle)
        assert isinstance(text, SubtitleStream)
        stream.cctx.open()
        text.cctx.subtitle_header = stream.cctx.subtitle_header
        text.time_base = text.cctx.time_base = stream.time_base
        self._routes[stream.index] = partial(_convert_subtitle, stream, text)
        return text


def _fits(stream: av.AudioStream | SubtitleStream, container: Container) -> bool:
    if container is MXF and isinstance(stream, av.AudioStream) and stream.cctx.sample_rate != _CONVERTED_RATE:
        return False
    return container.holds(stream.cctx.codec.canonical_name)


def _is_font(attachment: AttachmentStream) -> bool:
    return any(word in (attachment.mimetype or "") for word in ("font", "opentype"))


def _made_by_muxer(stream: Stream) -> bool:
    """QuickTime's timecode and chapter tracks, which the muxer writes afresh."""
    return "timecode" in stream.metadata or (stream.name == "bin_data" and bool(stream.container.chapters()))


def _copy(copy: Stream, packet: av.Packet) -> list[av.Packet]:
    if not packet.size:  # the demuxer's signal to flush
        return []
    packet.stream = copy
    return [packet]


def _convert_sound(stream: av.AudioStream, sound: av.AudioStream, packet: av.Packet) -> list[av.Packet]:
    packets = [encoded for samples in stream.decode(packet) for encoded in sound.encode(samples)]
    return packets if packet.size else packets + sound.encode(None)


def _convert_subtitle(stream: SubtitleStream, text: SubtitleStream, packet: av.Packet) -> list[av.Packet]:
    subtitle = stream.cctx.decode2(packet) if packet.size else None
    if not subtitle:
        return []
    encoded = text.cctx.encode_subtitle(subtitle)
    encoded.stream, encoded.time_base = text, packet.time_base
    encoded.pts, encoded.dts, encoded.duration = packet.pts, packet.pts, packet.duration
    return [encoded]
