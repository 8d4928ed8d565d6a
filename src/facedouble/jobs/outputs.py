"""All that a swap writes: checked before the work, and put in place together after it."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from facedouble.compositing.layer import solve_layer
from facedouble.compositing.matte import st_map, whole_matte
from facedouble.jobs.rendering import Drawn
from facedouble.media import Frame, Plate, check_output, open_writer, output_files
from facedouble.media.pass_writers import Pass, PassImages, PassVideo, open_pass, pass_files
from facedouble.provenance import Delivery
from facedouble.provenance.delivery import check_apart, publish_together

_TITLES = {Pass.MATTE: "matte", Pass.LAYER: "layer", Pass.STMAP: "ST map"}


class Outputs:
    """Enter `claimed`, `write` every frame inside `writing`, and then `publish`."""

    def __init__(self, plate: Plate, output: Path, passes: Mapping[Pass, Path], lossless: bool, private: bool) -> None:
        check_output(plate, output, lossless)
        self._plate, self._passes, self._lossless, self._private = plate, passes, lossless, private
        self._planned = [(output, output_files(plate, output))]
        self._planned += [(path, pass_files(plate, path, kind)) for kind, path in passes.items()]
        check_apart(self._planned)
        self._pass_writers: dict[Pass, PassImages | PassVideo] = {}

    @contextmanager
    def claimed(self, inputs: list[Path], overwrite: bool) -> Iterator[None]:
        with ExitStack() as stack:
            self._deliveries = [stack.enter_context(Delivery(*planned, inputs, overwrite)) for planned in self._planned]
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        main, *others = (delivery.scratch_output for delivery in self._deliveries)
        with ExitStack() as stack:
            self._writer = stack.enter_context(open_writer(self._plate, main, self._lossless, self._private))
            for kind, path in zip(self._passes, others, strict=True):
                self._pass_writers[kind] = writer = open_pass(self._plate, path, kind)
                if isinstance(writer, PassVideo):
                    stack.enter_context(writer)
            self._untouched = self._plate.frames()  # decodes nothing unless a layer asks for it
            yield

    def write(self, frame: Frame, drawn: list[Drawn]) -> None:
        if self._pass_writers:
            self._write_passes(frame, drawn)
        self._writer.write(frame)

    def publish(self, engine: str, consent: Path | None) -> list[str]:
        """Returns the summary's notes."""
        written = [self._writer.files, *(writer.files for writer in self._pass_writers.values())]
        publish_together(list(zip(self._deliveries, written, strict=True)), engine=engine, consent=consent)
        return [*self._writer.notes, *(f"The {_TITLES[kind]} is {path}." for kind, path in self._passes.items())]

    def _write_passes(self, frame: Frame, drawn: list[Drawn]) -> None:
        matte = whole_matte(frame, ((one.crop.box, one.matte) for one in drawn))
        for kind, writer in self._pass_writers.items():
            match kind:
                case Pass.MATTE:
                    pixels = matte[..., None]
                case Pass.LAYER:
                    pixels = solve_layer(next(self._untouched), frame, matte, writer.linear)
                case Pass.STMAP:
                    pixels = st_map(frame, ((one.crop.box, one.matte, one.patch.places) for one in drawn))
            writer.add(frame, pixels)
