"""A plate that is one video file."""

import itertools
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av

from facedouble.media.codecs import RECIPES
from facedouble.media.colour import Transfer, exposed_transfer, tagged_colorspace
from facedouble.media.containers import CONTAINERS
from facedouble.media.decoding import BrokenStreamError, decode, main_stream, open_container
from facedouble.media.limits import plausible_aspect, plausible_frames
from facedouble.media.orientation import Orientation
from facedouble.media.planar import VideoFrame, converted, layout_of, planar_format, samples_of
from facedouble.media.plate import SWAPPED, DamagedPlateError, FieldOrder, Plate
from facedouble.media.seeking import SeekIndex
from facedouble.media.yuv import YuvLayout

# FFmpeg's AVFieldOrder. Files use TT and TB alike for top field first.
_TOP_FIRST, _BOTTOM_FIRST = 2, 3
_FIELD_ORDERS: dict[int, FieldOrder] = {_TOP_FIRST: "top", _BOTTOM_FIRST: "bottom", 4: "top", 5: "bottom"}
_UNSTATED_RATE = Fraction(25)


@dataclass(frozen=True, kw_only=True)
class Footage:
    """What an encoder must know of the pictures that it will be given."""

    codec: str
    opening: av.VideoFrame  # the first picture, for its size, format, colour tags and side data
    rate: Fraction
    time_base: Fraction
    stored_aspect: Fraction  # of a pixel, before any rotation
    wide_range: bool  # HDR, log or linear
    profile: str | None = None
    packet_size: int = 0  # the first picture's, in bytes
    field_order: int = 0  # FFmpeg's code
    display_matrix: tuple[int, ...] | None = None

    @property
    def label(self) -> str:
        return RECIPES[self.codec].label if self.codec in RECIPES else self.codec


@dataclass(frozen=True, kw_only=True)
class VideoPlate(Plate):
    footage: Footage
    layout: YuvLayout | None
    transfer: Transfer | None
    indexes: list[SeekIndex] = field(default_factory=list)  # empty until the plate has been read to its end

    def frames(self, start: int | None = None) -> Iterator[VideoFrame]:
        start = start or 0
        if entry := self.entry_before(start):
            index = self.indexes[0]
            with suppress(DamagedPlateError, av.FFmpegError):
                wanted = (frame for frame in self._decoded(entry) if frame.number >= start)
                for frame in itertools.takewhile(index.knows, wanted):
                    yield frame
                    start += 1
            if start >= len(index.stamps) and not index.damaged:
                return
        yield from (frame for frame in self._from_the_top() if frame.number >= start)

    def entry_before(self, number: int) -> int:
        return self.indexes[0].entry_before(number) if self.indexes else 0

    def _from_the_top(self) -> Iterator[VideoFrame]:
        if self.indexes:
            yield from self._decoded(0)
            return
        index = SeekIndex()
        try:
            for frame in self._decoded(0):
                index.add(frame)
                yield frame
        except DamagedPlateError:
            index.damaged = True
            self.indexes.append(index)
            raise
        self.indexes.append(index)

    def _decoded(self, entry: int) -> Iterator[VideoFrame]:
        opening = self.footage.opening
        pixel_format = planar_format(opening.format)
        number, since = entry, self.indexes[0].stamps[entry] if entry else None
        origin = self.indexes[0].stamps[0] if entry else 0
        with open_container(self.path) as container:
            stream = main_stream(container, self.path)
            try:
                for picture, pts, duration in _timed(decode(container, stream, since), stream, self.footage.rate):
                    if (picture.width, picture.height) != (opening.width, opening.height):
                        raise DamagedPlateError(self.path, number, self.first, "changes size")
                    picture = converted(picture, pixel_format)
                    origin = origin if number else pts
                    yield VideoFrame(
                        samples=samples_of(picture, self.layout),
                        number=number,
                        time=float((pts - origin) * stream.time_base),
                        pixel_aspect=self.pixel_aspect,
                        orientation=self.orientation,
                        transfer=self.transfer,
                        picture=picture,
                        pts=pts,
                        duration=duration,
                        layout=self.layout,
                    )
                    number += 1
            except BrokenStreamError as error:
                raise DamagedPlateError(self.path, number, self.first) from error

    def default_output(self) -> Path:
        suffix, recipe = self.path.suffix, RECIPES.get(self.footage.codec)
        if suffix.lower() not in CONTAINERS:
            suffix = ".mkv" if recipe and recipe.always_lossless else ".mp4"
        return self.path.with_name(self.path.stem + SWAPPED + suffix)


def open_video(path: Path, colorspace: str | None) -> VideoPlate:
    with open_container(path) as container:
        stream = main_stream(container, path)
        try:
            opening = next(decode(container, stream))
        except (BrokenStreamError, StopIteration) as error:
            raise DamagedPlateError(path, 0, 0) from error
        side_data = opening.side_data.get("DISPLAYMATRIX")
        display_matrix = struct.unpack("9i", bytes(side_data)) if side_data else None
        orientation = Orientation.from_display_matrix(display_matrix) if display_matrix else Orientation()
        width, height = orientation.size(opening.width, opening.height)
        rate = stream.guessed_rate or stream.average_rate or _UNSTATED_RATE
        field_order = _field_order(stream, opening)
        planar = converted(opening, planar_format(opening.format))
        layout = layout_of(planar, interlaced=field_order in _FIELD_ORDERS)
        transfer, notes = None, list[str]()
        if name := colorspace or tagged_colorspace(opening.color_trc, opening.color_primaries):
            transfer, notes = exposed_transfer(name, samples_of(planar, layout))
        return VideoPlate(
            path=path,
            kind="video",
            files=[path],
            width=width,
            height=height,
            pixel_aspect=orientation.pixel_aspect(plausible_aspect(float(stream.sample_aspect_ratio or 1))),
            rate=float(rate),
            first=0,
            expected_frames=plausible_frames(path, stream.frames or round(_seconds(container, stream) * float(rate))),
            field_order=_FIELD_ORDERS.get(field_order),
            notes=notes,
            footage=Footage(
                codec=stream.cctx.codec.canonical_name,
                opening=opening,
                rate=_fraction(rate),
                time_base=_fraction(stream.time_base),
                stored_aspect=_fraction(stream.sample_aspect_ratio),
                wide_range=transfer is not None,
                profile=stream.cctx.profile,
                packet_size=_first_packet_size(path) if stream.cctx.profile == "DNXHD" else 0,
                field_order=field_order,
                display_matrix=display_matrix,
            ),
            layout=layout,
            orientation=orientation,
            transfer=transfer,
        )


def _fraction(ratio: av.AVRational | Fraction) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator)


def _first_packet_size(path: Path) -> int:
    with open_container(path) as container:
        return next(container.demux(main_stream(container, path))).size


def _seconds(container: av.container.InputContainer, stream: av.VideoStream) -> float:
    if stream.duration:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base - float((stream.start_time or 0) * stream.time_base)


def _field_order(stream: av.VideoStream, opening: av.VideoFrame) -> int:
    if stream.cctx.field_order or not opening.interlaced_frame:
        return stream.cctx.field_order
    return _BOTTOM_FIRST if stream.cctx.name == "dvvideo" else _TOP_FIRST


def _timed(
    pictures: Iterator[av.VideoFrame], stream: av.VideoStream, rate: Fraction
) -> Iterator[tuple[av.VideoFrame, int, int]]:
    """Each picture with its timestamp and duration, which raw streams and AVI files leave to be worked out."""
    nominal = max(1, round(1 / (rate * stream.time_base)))
    pts, due = None, 0
    for picture in pictures:
        stamp, duration = picture.best_effort_timestamp, picture.duration or nominal
        pts = stamp if stamp is not None and (pts is None or stamp > pts) else due
        due = pts + duration
        yield picture, pts, duration
