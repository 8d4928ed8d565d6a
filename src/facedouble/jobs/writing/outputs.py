"""All that a swap writes: checked before the work, kept segment by segment, and put in place together after it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from facedouble.jobs.order import Order
from facedouble.jobs.rendering.segments import Segment
from facedouble.jobs.writing.journal import Journal
from facedouble.jobs.writing.segment_writer import Destination
from facedouble.media import Plate, check_output, output_files
from facedouble.media.pass_writers import Pass, pass_files
from facedouble.provenance import Delivery
from facedouble.provenance.delivery import check_apart, place_together, publish_together

_TITLES = {Pass.MATTE: "matte", Pass.LAYER: "layer", Pass.STMAP: "ST map"}


class Outputs:
    """Inside `claimed`: `resume`, `keep` each segment that it lacks, and `publish`."""

    destination: Destination

    def __init__(self, plate: Plate, order: Order, private: bool) -> None:
        self.picture = order.output or order.default_output(plate)
        check_output(plate, self.picture, order.lossless, order.codec)
        self._plate, self._order, self._private = plate, order, private
        self._planned = [(self.picture, output_files(plate, self.picture))]
        self._planned += [(path, pass_files(plate, path, kind)) for kind, path in order.passes.items()]
        check_apart(self._planned)

    @contextmanager
    def claimed(self, inputs: list[Path]) -> Iterator[None]:
        order = self._order
        with ExitStack() as stack:
            self._deliveries = [
                stack.enter_context(Delivery(*planned, inputs, order.overwrite, resumes=True))
                for planned in self._planned
            ]
            paths = [delivery.scratch_output for delivery in self._deliveries]
            self.destination = Destination(
                paths[0], dict(zip(order.passes, paths[1:], strict=True)), order.lossless, self._private, order.codec
            )
            try:
                yield
            except BaseException:
                for delivery in self._deliveries:
                    delivery.keeps_work = self.hold_work
                raise

    @property
    def hold_work(self) -> bool:
        return Journal.has_entries(self._journal_folder)

    @property
    def work_folder(self) -> Path:
        """It lasts for as long as the job runs or can go on."""
        return self._deliveries[0].scratch_output.parents[1]

    @property
    def _journal_folder(self) -> Path:
        return self._deliveries[0].scratch_output.with_name(".journal")

    def resume(self, fingerprint: str, segments: list[range]) -> list[Segment]:
        """Those of the segments that an earlier run of this very job finished. Any other job's work is cleared away."""
        self._journal = Journal(self._journal_folder, fingerprint)
        done = list(filter(None, map(self._journal.segment, segments)))
        if not done:
            for delivery in self._deliveries:
                delivery.clear()
        if len(done) == len(segments) and self._assembled():
            return done
        if self._journal.assembled:
            self._journal.assembled = None
        return list(filter(self.destination.holds, done))

    def keep(self, segment: Segment) -> None:
        self._journal.add(segment)

    def publish(self, segments: Sequence[Segment], engine: str | None) -> list[str]:
        """Returns the summary's notes. There is no `engine` where no face was swapped."""
        if not (written := self._assembled()):
            written = self.destination.assemble(self._plate, segments)
            folders = [path.parent for path in self.destination.paths]
            self._journal.assembled = [
                [str(file.relative_to(folder)) for file in files]
                for folder, files in zip(folders, written, strict=True)
            ]
        for folder in self.destination.segment_folders:  # signing needs the room
            shutil.rmtree(folder, ignore_errors=True)
        whole = list(zip(self._deliveries, written, strict=True))
        if engine:
            publish_together(whole, engine=engine, consent=self._order.consent)
        else:
            place_together(whole)
        return [*segments[0].notes, *(f"The {_TITLES[kind]} is {path}." for kind, path in self._order.passes.items())]

    def _assembled(self) -> list[list[Path]] | None:
        if not (names := self._journal.assembled):
            return None
        files = [[path.parent / name for name in own] for path, own in zip(self.destination.paths, names, strict=True)]
        return files if all(file.is_file() for own in files for file in own) else None
