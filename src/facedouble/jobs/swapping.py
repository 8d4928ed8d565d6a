"""The job behind `swap` and `hide`: read, analyse, render, write, label."""

import contextlib
import time
from dataclasses import dataclass
from pathlib import Path

from facedouble.engines import open_engine
from facedouble.jobs.casting import Brief, Casting
from facedouble.jobs.ledger import Ledger
from facedouble.jobs.moments import Moment, frames_between
from facedouble.jobs.rendering import Renderer
from facedouble.jobs.report import Report
from facedouble.jobs.workshop import Workshop, one_thread_a_stage
from facedouble.media import check_output, open_plate, open_writer, output_files
from facedouble.overlap import ahead
from facedouble.provenance import Delivery, consent_hash

STILL_IDENTIFIABLE = "Voice, hair, ears, body, clothes and surroundings are unchanged, and can still identify a person."


@dataclass(frozen=True)
class Order:
    """What to do with the plate, apart from the casting."""

    plate: Path
    output: Path | None = None
    engine: str = "mesh"
    start: Moment | None = None
    end: Moment | None = None
    lossless: bool = False
    colorspace: str | None = None
    overwrite: bool = False
    consent: Path | None = None
    checkpoint: Path | None = None


def run_swap(order: Order, brief: Brief, workshop: Workshop) -> Report:
    started = time.perf_counter()
    plate, engine = open_plate(order.plate, order.colorspace), open_engine(order.engine, order.checkpoint)
    output = order.output or plate.default_output()
    check_output(plate, output, order.lossless)
    if order.consent:
        consent_hash(order.consent)
    with one_thread_a_stage(), contextlib.ExitStack() as stack:
        casting = Casting(brief, plate, engine, workshop)
        inputs = [*plate.files, *casting.files, *filter(None, [order.consent])]
        delivery = stack.enter_context(Delivery(output, output_files(plate, output), inputs, order.overwrite))
        analysis = workshop.analyse(plate, order.colorspace, order.end, keep=not brief.hiding)
        frames = frames_between(order.start, order.end, analysis)
        parts = casting.parts(analysis, frames)
        ledger = Ledger(parts, frames, plate.rate, brief.hiding)
        rendered = Renderer(plate, parts, analysis.people, engine, workshop).render(plate.frames(), analysis.numbers)
        with (
            open_writer(plate, delivery.scratch_output, order.lossless, brief.hiding) as writer,
            ahead(rendered) as ready,
        ):
            for frame, drawn in workshop.counted("Rendering", ready, analysis.frames):
                ledger.note(frame, drawn)
                writer.write(frame)
        delivery.publish(writer.files, engine=engine.name, consent=order.consent)

    chosen = {part.person for part in parts}
    return Report(
        output=output,
        engine=engine.name,
        frames=analysis.frames,
        seconds=round(time.perf_counter() - started, 2),
        keyframes=sorted({n for part in parts for n in part.supplied or part.role.keyframes if n in frames}),
        people=ledger.reports(),
        left_alone=[person.number for person in analysis.people if person not in chosen and person.shows_in(frames)],
        notes=[*plate.notes, *writer.notes, *workshop.notes(), *([STILL_IDENTIFIABLE] if brief.hiding else [])],
    )
