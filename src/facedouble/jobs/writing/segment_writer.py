"""Writes one segment of the picture and of each pass, and joins the segments."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facedouble.box import Box
from facedouble.compositing.layer import solve_layer
from facedouble.compositing.matte import st_map, whole_matte
from facedouble.hashing import sha256_of
from facedouble.jobs.rendering.segments import Segment
from facedouble.media import Frame, Plate, Writer, open_writer
from facedouble.media.pass_writers import Pass, PassImages, PassVideo, open_pass
from facedouble.media.video_writer import VideoWriter

_SEGMENTS = ".segments"


class Trace(NamedTuple):
    """What the passes need of one face on one frame."""

    box: Box
    matte: np.ndarray
    places: np.ndarray


@dataclass(frozen=True)
class Destination:
    """The outputs, under their names in the scratch folders."""

    picture: Path
    passes: Mapping[Pass, Path]
    lossless: bool
    private: bool
    codec: str | None

    @property
    def paths(self) -> list[Path]:
        return [self.picture, *self.passes.values()]

    @property
    def segment_folders(self) -> list[Path]:
        return [path.with_name(_SEGMENTS) for path in self.paths]

    def holds(self, segment: Segment) -> bool:
        """Whether its files are still as they were written."""
        return all(
            (path.parent / name).is_file() and sha256_of(path.parent / name) == digest
            for path, files in zip(self.paths, segment.files, strict=True)
            for name, digest in files.items()
        )

    @contextmanager
    def segment(self, plate: Plate, first: int) -> Iterator["SegmentWriter"]:
        picture, *others = (folder / f"{first}.packets" for folder in self.segment_folders)
        with ExitStack() as stack:
            writer = stack.enter_context(
                open_writer(plate, self.picture, self.lossless, self.private, picture, self.codec)
            )
            passes = {
                kind: stack.enter_context(open_pass(plate, path, kind, segment))
                for (kind, path), segment in zip(self.passes.items(), others, strict=True)
            }
            yield SegmentWriter(self, writer, passes, plate.frames(first))

    def assemble(self, plate: Plate, segments: Sequence[Segment]) -> list[list[Path]]:
        """Each output's whole files. A video gets its sound and other tracks here; pictures are whole already."""
        written = []
        for index, (kind, path) in enumerate([(None, self.picture), *self.passes.items()]):
            files = [path.parent / name for segment in segments for name in segment.files[index]]
            if files[0].parent.name == _SEGMENTS:
                video = (
                    PassVideo(plate, path, kind)
                    if kind
                    else VideoWriter(plate, path, self.lossless, self.private, codec=self.codec)
                )
                video.join(files)
                files = [path]
            written.append(files)
        return written


@dataclass(frozen=True)
class SegmentWriter:
    destination: Destination
    picture: Writer
    passes: Mapping[Pass, PassImages | PassVideo]
    untouched: Iterator[Frame]  # decodes nothing unless a layer asks for it

    def write(self, frame: Frame, traces: list[Trace]) -> None:
        if self.passes:
            self._write_passes(frame, traces)
        self.picture.write(frame)

    def files(self) -> list[dict[str, str]]:
        """As in `Segment`. Ask once it is closed."""
        written = [self.picture.files, *(writer.files for writer in self.passes.values())]
        return [
            {str(file.relative_to(path.parent)): sha256_of(file) for file in files}
            for path, files in zip(self.destination.paths, written, strict=True)
        ]

    def _write_passes(self, frame: Frame, traces: list[Trace]) -> None:
        matte = whole_matte(frame, ((trace.box, trace.matte) for trace in traces))
        for kind, writer in self.passes.items():
            match kind:
                case Pass.MATTE:
                    pixels = matte[..., None]
                case Pass.LAYER:
                    pixels = solve_layer(next(self.untouched), frame, matte, writer.linear)
                case Pass.STMAP:
                    pixels = st_map(frame, traces)
            writer.add(frame, pixels)
