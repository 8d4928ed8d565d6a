"""Renders segments and writes them, with decoding, drawing and encoding each on its own thread."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from facedouble.jobs.rendering.ledger import Ledger
from facedouble.jobs.rendering.part import Drawn
from facedouble.jobs.rendering.renderer import Renderer
from facedouble.jobs.rendering.segments import Findings, Segment
from facedouble.jobs.writing.segment_writer import Destination, Trace
from facedouble.media import Frame, Plate
from facedouble.memory import give_back_memory
from facedouble.overlap import ahead

_RENDERED_AHEAD = 6  # frames; an encoder takes them in bursts


@dataclass(frozen=True)
class SecondPass:
    plate: Plate
    segments: list[range]  # all the output's
    renderer: Renderer
    ledger: Ledger
    destination: Destination

    def render(self, segments: Iterable[range], wrote_frame: Callable[[], None]) -> Iterator[Segment]:
        """A segment comes out the same whichever others are rendered with it."""
        for neighbours in _unbroken(segments):
            # The renderer is not told where to stop, since an engine may need to look past the last segment's end.
            numbers = range(neighbours[0].start, self.segments[-1].stop)
            with (
                ahead(self.plate.frames(self.renderer.run_up(numbers.start))) as decoded,
                ahead(self._finished(decoded, numbers, neighbours), _RENDERED_AHEAD) as ready,
            ):
                for segment in neighbours:
                    findings = []
                    with self.destination.segment(self.plate, segment.start) as writer:
                        for frame, traces, found in itertools.islice(ready, len(segment)):
                            writer.write(frame, traces)
                            findings += found
                            wrote_frame()
                    give_back_memory()
                    yield Segment(segment.start, writer.files(), writer.picture.notes, findings)

    def _finished(
        self, decoded: Iterator[Frame], numbers: range, segments: list[range]
    ) -> Iterator[tuple[Frame, list[Trace], Findings]]:
        rendered = self.renderer.render(decoded, numbers, run_up=True)
        for segment in segments:
            for frame, traces in self.ledger.finished(self._noted(itertools.islice(rendered, len(segment)))):
                yield frame, traces, self.ledger.hand_over() if frame.number == segment[-1] else []

    def _noted(self, rendered: Iterable[tuple[Frame, list[Drawn]]]) -> Iterator[tuple[Frame, list[Trace]]]:
        """With as little as the writer needs, for a crop and its patch are several times the size of a frame."""
        for frame, drawn in rendered:
            self.ledger.note(frame, drawn)
            traces = [Trace(one.crop.box, one.matte, one.patch.places) for one in drawn if self.destination.passes]
            drawn.clear()
            yield frame, traces


def _unbroken(segments: Iterable[range]) -> list[list[range]]:
    groups: list[list[range]] = []
    for segment in segments:
        if groups and groups[-1][-1].stop == segment.start:
            groups[-1].append(segment)
        else:
            groups.append([segment])
    return groups
