"""Writing a video file."""

import io
import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import av
from av.codec.context import Flags
from av.container import InputContainer, OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

from facedouble.errors import InputError
from facedouble.media import packets
from facedouble.media.containers import MOV, MP4
from facedouble.media.conversion import footage_of, picture_of
from facedouble.media.decoding import main_stream, open_container
from facedouble.media.encoding import Encoding, choose_encoding
from facedouble.media.frame import Frame
from facedouble.media.packets import Shown
from facedouble.media.planar import VideoFrame
from facedouble.media.plate import Plate
from facedouble.media.timeline import Timeline
from facedouble.media.tracks import Tracks, kept_tags
from facedouble.media.video import Footage
from facedouble.media.writer import Writer

_UNKNOWN_LEVEL = -99  # FFmpeg's AV_LEVEL_UNKNOWN
# What a container may say of a picture that its stream does not.
_SIDE_DATA = {"mastering_display_metadata", "content_light_level", "spherical", "icc_profile", "frame_cropping"}


class VideoWriter(Writer):
    def __init__(
        self,
        plate: Plate,
        path: Path,
        lossless: bool,
        private: bool,
        segment: Path | None = None,
        *,
        codec: str | None = None,
        rehearsal: bool = False,
    ) -> None:
        """With `segment`, the picture alone goes to that file, for another writer to `join`.

        A rehearsal writes the header to memory, to learn whether the encoder and the muxer take the job.
        """
        self._plate, self._private = plate, private
        self._footage, self._encoding = self._plan(path, lossless, codec)
        self._counts_frames = self._encoding.container.constant_rate and not self._encoding.same_container
        self._time_base = 1 / self._footage.rate if self._counts_frames else self._footage.time_base
        self._timeline = Timeline(self._time_base)
        self._tracks: Tracks | None = None
        self._encoded = False
        self.files, self.notes = [segment or path], list(self._encoding.notes)
        os.environ.setdefault("SVT_LOG", "1")  # the AV1 encoder's only switch for its banner

        with ExitStack() as stack, _refusal_as_input_error(path, self._encoding):
            source = stack.enter_context(open_container(plate.path)) if plate.kind == "video" else None
            file = io.BytesIO() if rehearsal or segment else f"file:{path}"
            muxer, options = self._encoding.container.muxer, self._muxer_options(source)
            self._output = av.open(file, "w", format=muxer, container_options=options)
            stack.callback(_abandon, self._output)
            if source:
                self._mirror(source)
            else:
                self._video = self._add_video(None)
            self._output.start_encoding()
            self._keep: Callable[[Shown | av.Packet], None] = self._mux
            if segment:
                segment.parent.mkdir(exist_ok=True)
                self._keep = partial(packets.store, stack.enter_context(segment.open("wb")))
            self._is_segment = segment is not None
            stack.callback(self._let_go)
            self._stack = stack.pop_all()

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with self._stack:
            if failure is None:
                for packet in self._video.encode(None) if self._encoded else ():
                    self._keep(packet)
                if not self._is_segment:
                    if self._tracks:
                        self._tracks.finish()
                    self._output.close()

    def _let_go(self) -> None:
        """An encoder holds hundreds of megabytes, which would otherwise wait for the garbage collector."""
        if self._tracks:
            self._tracks.close()
        del self._video, self._output, self._keep, self._tracks

    def abandon(self) -> None:
        self._stack.close()

    def write(self, frame: Frame) -> None:
        # A frame whose time had to be worked out can't be matched with its packet.
        if self._splices and not frame.touched and isinstance(frame, VideoFrame) and frame.picture.pts == frame.pts:
            self._keep(Shown(frame.number - self._plate.first, frame.pts, frame.duration, spliced=True))
        else:
            self._encode(frame, picture_of(frame))

    def join(self, segments: list[Path]) -> None:
        """Writes the whole file from these, and closes it."""
        try:
            with self:
                for entry in itertools.chain.from_iterable(map(packets.stored, segments)):
                    self._mux(entry)
        except BaseException:
            self.files[0].unlink(missing_ok=True)  # it may be what has filled the disk
            raise

    def _plan(self, path: Path, lossless: bool, codec: str | None) -> tuple[Footage, Encoding]:
        footage = footage_of(self._plate)
        return footage, choose_encoding(self._plate, footage, path, lossless, codec)

    def _encode(self, frame: Frame, picture: av.VideoFrame) -> None:
        """Add the picture at this frame's time."""
        index = frame.number - self._plate.first
        pts, duration = (frame.pts, frame.duration) if isinstance(frame, VideoFrame) else (index, 1)
        self._keep(Shown(index, pts, duration, spliced=False))
        picture = self._encoding.prepared(picture)
        picture.pts, picture.duration, picture.time_base = index, 1, 1 / self._footage.rate
        picture.pict_type = PictureType.NONE  # or the encoder repeats the plate's choice of frame types
        self._encoded = True
        for packet in self._video.encode(picture):
            self._keep(packet)

    @property
    def _splices(self) -> bool:
        # The plate's own packets may name the camera.
        return (
            self._encoding.same_codec and self._encoding.recipe.splices and not (self._private or self._counts_frames)
        )

    def _muxer_options(self, source: InputContainer | None) -> dict[str, str]:
        options = dict(self._encoding.container.options)
        if self._encoding.container in (MOV, MP4):
            # A late start is stored on the movie's clock, which must therefore be the picture's.
            ticks = str(self._time_base.denominator)
            options |= {"video_track_timescale": ticks, "movie_timescale": ticks}
            if source and any("." in key for key in kept_tags(source.metadata, self._private)):
                options["movflags"] = "use_metadata_tags"  # as in com.apple.quicktime.make
        return options

    def _mirror(self, source: InputContainer) -> None:
        """Lay the output out as the plate is."""
        container, video = self._encoding.container, main_stream(source, self._plate.path)
        self._tracks = Tracks(source, video, self._output, self._encoding)
        for stream in source.streams:
            if stream.index == video.index:
                self._video = self._add_video(video)
            if copy := self._video if stream.index == video.index else self._tracks.add(stream):
                copy.metadata.update(kept_tags(stream.metadata, self._private))
                copy.disposition = stream.disposition
        self.notes += self._tracks.notes
        self._output.metadata.update(kept_tags(source.metadata, self._private))
        self._copy_timecode(source)
        if (chapters := source.chapters()) and container.chapters:
            for chapter in chapters:
                chapter["metadata"] = kept_tags(chapter.get("metadata", {}), self._private)
            self._output.set_chapters(chapters)
        elif chapters:
            self.notes.append("The chapters were left out.")
        if self._counts_frames:
            self.notes.append(f"Every track now starts at 0, at a constant {self._plate.rate:.5g} frames a second.")

    def _copy_timecode(self, source: InputContainer) -> None:
        all_tags = [source.metadata, *(stream.metadata for stream in source.streams)]
        timecodes = [value for tags in all_tags for key, value in tags.items() if key.lower() == "timecode"]
        if timecodes and self._encoding.container.timecode:
            self._output.metadata["timecode"] = timecodes[0]
        elif timecodes:
            self.notes.append("The timecode was left out.")

    def _add_video(self, template: av.VideoStream | None) -> av.VideoStream:
        encoding, footage = self._encoding, self._footage
        if template and _needs_template(template, encoding):
            stream = self._output.add_stream_from_template(template, opaque=False)
            _forget_old_encoding(stream.cctx, self._output)
        else:
            added = self._output.add_stream(encoding.recipe.encoder, footage.rate)
            assert isinstance(added, av.VideoStream)
            stream = added
            if footage.display_matrix:
                stream.set_display_matrix(footage.display_matrix)
        _configure(stream, footage, encoding, interlaced=self._plate.field_order is not None)
        stream.time_base = self._time_base
        if template and encoding.same_codec and encoding.same_container and encoding.container in (MOV, MP4):
            stream.cctx.codec_tag = template.cctx.codec_tag.replace("dvh1", "hvc1").replace("dvhe", "hev1")
        elif encoding.codec == "hevc" and encoding.container in (MOV, MP4):
            stream.cctx.codec_tag = "hvc1"  # the only kind that Apple's players take
        stream.cctx.open()
        return stream

    def _mux(self, entry: Shown | av.Packet) -> None:
        if isinstance(entry, Shown):
            original = self._tracks.advance(entry.pts) if self._tracks else None
            if not entry.spliced:
                times = (entry.position, 1) if self._counts_frames else (entry.pts, entry.duration)
                self._timeline.record(entry.position, *times)
                return
            if original is None:
                raise InputError(f"{self._plate.path}: it changed during the job. Run the job again.")
            entry = original
        else:
            self._timeline.restore(entry)
        entry.stream = self._video
        self._output.mux(entry)


def _needs_template(template: av.VideoStream, encoding: Encoding) -> bool:
    """PyAV gives a stream side data only by copying all of another's, and then picks the encoder itself."""
    side_data = set(template.cctx.coded_side_data)
    same_encoder = encoding.same_codec and av.Codec(encoding.codec, "w").name == encoding.recipe.encoder
    # Dolby Vision's record would promise metadata that the new frames lack.
    return same_encoder and bool(side_data & _SIDE_DATA) and "dovi_conf" not in side_data


def _forget_old_encoding(context: av.VideoCodecContext, output: OutputContainer) -> None:
    context.extradata, context.bit_rate, context.profile, context.level = None, 0, None, _UNKNOWN_LEVEL
    if output.format.flags & av.format.Flags.global_header.value:
        context.flags |= Flags.global_header


def _abandon(output: OutputContainer) -> None:
    with suppress(av.FFmpegError):  # some muxers refuse to end a file early, which would hide the reason for it
        output.close()


def _configure(stream: av.VideoStream, footage: Footage, encoding: Encoding, interlaced: bool) -> None:
    context, picture = stream.cctx, encoding.prepared(footage.opening)
    context.options = {**context.options, **encoding.options}
    context.width, context.height, context.pix_fmt = picture.width, picture.height, encoding.pixel_format
    context.framerate, context.time_base = footage.rate, 1 / footage.rate
    context.colorspace = picture.colorspace
    context.color_range = ColorRange.JPEG if encoding.pixel_format.startswith("yuvj") else picture.color_range
    context.color_primaries, context.color_trc = picture.color_primaries, picture.color_trc
    context.chroma_sample_location = picture.chroma_location
    context.field_order = footage.field_order
    if footage.stored_aspect:
        context.sample_aspect_ratio = footage.stored_aspect
    if interlaced and encoding.recipe.interlaces:
        context.flags |= Flags.interlaced_dct | (0 if encoding.recipe.splices else Flags.interlaced_me)
    # Frame threads hold pictures back, and a spliced packet would overtake them.
    context.thread_type = "SLICE" if encoding.recipe.splices else "AUTO"


@contextmanager
def _refusal_as_input_error(path: Path, encoding: Encoding) -> Iterator[None]:
    try:
        yield
    except OSError:
        raise
    except (av.FFmpegError, ValueError) as error:
        raise InputError(
            f"{path.name}: {encoding.recipe.label} in {path.suffix} can't hold this plate's size, rate or tracks. "
            "Name an .mkv or .mov output."
        ) from error
