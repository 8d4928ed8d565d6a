"""Renders segments and writes them, with decoding, drawing and encoding each on its own thread."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from facedouble.jobs.ledger import Ledger
from facedouble.jobs.rendering import Renderer
from facedouble.jobs.segment_writer import Destination
from facedouble.jobs.segments import Segment
from facedouble.media import Plate
from facedouble.overlap import ahead

_RENDERED_AHEAD = 6  # frames; an encoder takes them in bursts


@dataclass(frozen=True)
class SecondPass:
    plate: Plate
    numbers: range  # all the output's frames
    renderer: Renderer
    ledger: Ledger
    destination: Destination

    def render(self, segments: Iterable[range], wrote_frame: Callable[[], None]) -> Iterator[Segment]:
        """A segment comes out the same whichever others are rendered with it."""
        for neighbours in _unbroken(segments):
            # The renderer is not told where to stop, since an engine may need to look past the last segment's end.
            numbers = range(self.renderer.run_up(neighbours[0].start), self.numbers.stop)
            with (
                ahead(self.plate.frames(numbers.start)) as decoded,
                ahead(self.renderer.render(decoded, numbers), _RENDERED_AHEAD) as rendered,
            ):
                ready = itertools.islice(rendered, neighbours[0].start - numbers.start, None)
                for segment in neighbours:
                    with self.destination.segment(self.plate, segment.start) as writer:
                        for frame, drawn in itertools.islice(ready, len(segment)):
                            self.ledger.note(frame, drawn)
                            writer.write(frame, drawn)
                            wrote_frame()
                    yield Segment(segment.start, writer.files(), writer.picture.notes, self.ledger.hand_over())


def _unbroken(segments: Iterable[range]) -> list[list[range]]:
    groups: list[list[range]] = []
    for segment in segments:
        if groups and groups[-1][-1].stop == segment.start:
            groups[-1].append(segment)
        else:
            groups.append([segment])
    return groups
