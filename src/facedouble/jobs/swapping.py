"""The job behind `swap` and `hide`: read, analyse, render, write, label."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from facedouble.engines import open_engine
from facedouble.engines.interface import Engine
from facedouble.jobs.casting import Brief, Casting
from facedouble.jobs.holdout import Holdout
from facedouble.jobs.ledger import Ledger
from facedouble.jobs.moments import Moment, frames_between
from facedouble.jobs.outputs import Outputs
from facedouble.jobs.rendering import Renderer
from facedouble.jobs.report import Report
from facedouble.jobs.workshop import Workshop, one_thread_a_stage
from facedouble.media import Plate, open_plate
from facedouble.media.pass_writers import Pass
from facedouble.overlap import ahead
from facedouble.provenance import consent_hash

_RENDERED_AHEAD = 6  # frames; an encoder takes them in bursts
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
    passes: Mapping[Pass, Path] = field(default_factory=dict)
    holdout: Path | None = None


def run_swap(order: Order, brief: Brief, workshop: Workshop) -> Report:
    plate = open_plate(order.plate, order.colorspace)
    return swap_plate(plate, order, brief, open_engine(order.engine, order.checkpoint), workshop)


def swap_plate(
    plate: Plate, order: Order, brief: Brief, engine: Engine, workshop: Workshop, other_inputs: Sequence[Path] = ()
) -> Report:
    """`other_inputs` are kept from being overwritten, as the job's own are."""
    started = time.perf_counter()
    output = order.output or plate.default_output()
    outputs = Outputs(plate, output, order.passes, order.lossless, private=brief.hiding)
    holdout = Holdout(order.holdout, plate) if order.holdout else None
    if order.consent:
        consent_hash(order.consent)
    with one_thread_a_stage():
        casting = Casting(brief, plate, engine, workshop)
        inputs = [*plate.files, *casting.files, *(holdout.files if holdout else ()), *filter(None, [order.consent])]
        with outputs.claimed([*inputs, *other_inputs], order.overwrite):
            analysis = workshop.analyse(plate, order.colorspace, order.end, keep=not brief.hiding)
            frames = frames_between(order.start, order.end, analysis)
            parts = casting.parts(analysis, frames)
            if holdout:
                holdout.align(analysis.numbers, [number for part in parts for number in part.numbers])
            ledger = Ledger(parts, frames, plate.rate, brief.hiding)
            renderer = Renderer(plate, parts, analysis.people, engine, workshop, holdout)
            with (
                outputs.writing(),
                ahead(plate.frames()) as decoded,
                ahead(renderer.render(decoded, analysis.numbers), _RENDERED_AHEAD) as ready,
            ):
                for frame, drawn in workshop.counted("Rendering", ready, analysis.frames):
                    ledger.note(frame, drawn)
                    outputs.write(frame, drawn)
            notes = outputs.publish(engine.name, order.consent)

    chosen = {part.person for part in parts}
    return Report(
        output=output,
        engine=engine.name,
        frames=analysis.frames,
        seconds=round(time.perf_counter() - started, 2),
        keyframes=sorted({n for part in parts for n in part.supplied or part.role.keyframes if n in frames}),
        people=ledger.reports(),
        left_alone=[person.number for person in analysis.people if person not in chosen and person.shows_in(frames)],
        notes=[*plate.notes, *notes, *workshop.notes(), *([STILL_IDENTIFIABLE] if brief.hiding else [])],
    )
