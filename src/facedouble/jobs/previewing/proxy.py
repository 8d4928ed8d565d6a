"""A small copy of a result that any browser plays: H.264 and AAC in an MP4, labelled like the result."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av

from facedouble.aliases import PathLike, Progress
from facedouble.jobs.previewing.preview import shown_size
from facedouble.jobs.report import Report
from facedouble.jobs.workshop import Workshop
from facedouble.media import Plate, open_plate
from facedouble.media.decoding import main_stream, open_container
from facedouble.media.planar import converted
from facedouble.provenance import Delivery

_LONGEST = 1280  # pixels
_TICK = Fraction(1, 90_000)  # seconds; fine enough to keep a variable rate's timestamps
_SOUND_RATE = 48_000
_BT709, _SRGB = 1, 13  # codes of ITU-T H.273


def write_proxy(
    report: Report, output: PathLike, *, colorspace: str | None = None, progress: Progress | None = None
) -> None:
    """Of what `swap` or `hide` wrote, be it a video, a sequence or a still. `colorspace` is the plate's."""
    result, output = open_plate(report.output, colorspace), Path(output)
    width, height = (side + side % 2 for side in shown_size(result, _LONGEST))
    with Delivery(output, [output], result.files, overwrite=False) as delivery:
        with av.open(f"file:{delivery.scratch_output}", "w", "mp4", {"movflags": "faststart"}) as proxy:
            rate = Fraction(result.rate).limit_denominator(1001)
            video = proxy.add_stream("libx264", rate, {"preset": "superfast", "crf": "19"}, width=width, height=height)
            video.cctx.time_base, video.cctx.color_trc = _TICK, _SRGB
            video.cctx.colorspace = video.cctx.color_primaries = _BT709
            sound = _Sound(result, proxy)
            frames = Workshop(progress=progress).counted("Making a copy to play", result.frames(), report.frames)
            for frame in frames:
                picture = converted(
                    av.VideoFrame.from_ndarray(frame.view(frame.box, (width, height)), "rgb24"), "yuv420p"
                )
                picture.pts, picture.time_base = round(frame.time / _TICK), _TICK
                proxy.mux(video.encode(picture))
                sound.copy_until(frame.time + 1 / result.rate)
            proxy.mux(video.encode())
            sound.finish()
        delivery.publish([delivery.scratch_output], engine=report.engine)


class _Sound:
    """The result's first sound track in stereo, if it has one."""

    def __init__(self, result: Plate, proxy: av.container.OutputContainer) -> None:
        self._proxy, self._pieces = proxy, _pieces(result)
        self._next = next(self._pieces, None)
        self._stream = self._next and proxy.add_stream("aac", _SOUND_RATE, layout="stereo")

    def copy_until(self, seconds: float) -> None:
        while self._stream and self._next and (self._next.time or 0) < seconds:
            self._proxy.mux(self._stream.encode(self._next))
            self._next = next(self._pieces, None)

    def finish(self) -> None:
        if self._stream:
            self._proxy.mux(self._stream.encode())


def _pieces(result: Plate) -> Iterator[av.AudioFrame]:
    """Timed from the first picture, and one after another with no gap, which is what the encoder wants."""
    if result.kind != "video":
        return
    with open_container(result.path) as source:
        if not source.streams.audio or source.streams.audio[0].cctx is None:
            return
        pictures, track = main_stream(source, result.path), source.streams.audio[0]
        start, first_picture = (float((stream.start_time or 0) * stream.time_base) for stream in (track, pictures))
        due = round((start - first_picture) * _SOUND_RATE)
        resampler = av.AudioResampler("fltp", "stereo", _SOUND_RATE)
        try:
            for piece in (piece for frame in source.decode(track) for piece in resampler.resample(frame)):
                piece.pts, piece.time_base, due = due, Fraction(1, _SOUND_RATE), due + piece.samples
                if piece.pts >= 0:
                    yield piece
        except (av.FFmpegError, ValueError):  # sound that breaks off or changes its format must not cost the render
            return
