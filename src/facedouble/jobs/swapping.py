"""The job behind `swap` and `hide`: read, analyse, render, write, label."""

import functools
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from facedouble.cluster import Crew, Kit, open_crew
from facedouble.cluster.remaking import engine_again, plate_again
from facedouble.engines import open_engine
from facedouble.engines.interface import Engine
from facedouble.errors import FacedoubleError
from facedouble.jobs.casting.parts import Brief, Casting
from facedouble.jobs.moments import Moment, frames_between
from facedouble.jobs.rendering.holdout import Holdout
from facedouble.jobs.rendering.ledger import Ledger
from facedouble.jobs.rendering.renderer import Part, Renderer
from facedouble.jobs.rendering.segments import segment_length, segments_of
from facedouble.jobs.report import Report
from facedouble.jobs.second_pass import SecondPass
from facedouble.jobs.workshop import Workshop
from facedouble.jobs.writing.fingerprint import fingerprint, unrepeatable
from facedouble.jobs.writing.outputs import Outputs
from facedouble.media import Plate, open_plate
from facedouble.media.pass_writers import Pass
from facedouble.provenance import consent_hash
from facedouble.threads import one_thread_a_stage

STILL_IDENTIFIABLE = "Voice, hair, ears, body, clothes and surroundings are unchanged, and can still identify a person."
_GOES_ON = "The finished part is kept, and the same command goes on from there."

log = logging.getLogger("facedouble")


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
    codec: str | None = None


def run_swap(order: Order, brief: Brief, workshop: Workshop, cluster: str | None = None) -> Report:
    plate, engine = open_plate(order.plate, order.colorspace), open_engine(order.engine, order.checkpoint)
    with open_crew(cluster, workshop, [order.engine]) as crew:
        return swap_plate(plate, order, brief, engine, workshop, crew)


def swap_plate(
    plate: Plate,
    order: Order,
    brief: Brief,
    engine: Engine,
    workshop: Workshop,
    crew: Crew,
    other_inputs: Sequence[Path] = (),
) -> Report:
    """`other_inputs` are kept from being overwritten, as the job's own are."""
    started = time.perf_counter()
    output = order.output or plate.default_output()
    outputs = Outputs(plate, output, order.passes, order.lossless, private=brief.hiding, codec=order.codec)
    holdout = Holdout(order.holdout, plate) if order.holdout else None
    if order.consent:
        consent_hash(order.consent)
    with one_thread_a_stage():
        casting = Casting(brief, plate, engine, workshop)
        others = [*casting.files, *(holdout.files if holdout else ())]
        inputs = [*plate.files, *others, *filter(None, [order.consent])]
        with outputs.claimed([*inputs, *other_inputs], order.overwrite):
            analysis = workshop.analyse(plate, order.colorspace, order.end, keep=not brief.hiding, crew=crew)
            frames = frames_between(order.start, order.end, analysis)
            parts = casting.parts(analysis, frames)
            if holdout:
                holdout.align(analysis.numbers, [number for part in parts for number in part.numbers])
            ledger = Ledger(parts, frames, plate.rate, brief.hiding)
            new_renderer = functools.partial(Renderer, plate, parts, analysis.people, engine, workshop, holdout)
            second_pass = SecondPass(plate, analysis.numbers, new_renderer(), ledger, outputs.destination)
            planned = segments_of(analysis.numbers, segment_length(plate, engine))
            done = outputs.resume(_fingerprint(plate, order, brief, parts, others), planned)
            kept = {segment.first for segment in done}
            to_do = [numbers for numbers in planned if numbers.start not in kept]
            taken_up = analysis.frames - sum(map(len, to_do))
            count = workshop.counter("Rendering", analysis.frames, taken_up)
            remade = [plate_again(plate, order.colorspace), engine_again(engine, order.checkpoint)]
            remade.append((second_pass.renderer, new_renderer))
            if order.holdout:
                remade.append((holdout, functools.partial(_aligned_holdout, order.holdout, plate, analysis.numbers)))
            reads = [*plate.files, *(holdout.files if holdout else ()), *model_files(order, brief)]
            reads += [Path(brief.keyframes)] if brief.keyframes else []
            kit = Kit(reads, [path.parent for path in (output, *order.passes.values())], remade, count)
            with _saying_how_to_go_on(output, outputs):
                for segment in crew.share(functools.partial(second_pass.render, wrote_frame=count), to_do, kit):
                    outputs.keep(segment)
                    done.append(segment)
                done.sort(key=lambda segment: segment.first)
                notes = outputs.publish(done, engine.name, order.consent)
    if taken_up:
        notes.append(f"{taken_up} frames were taken over from a run that was stopped.")

    chosen = {part.person for part in parts}
    return Report(
        output=output,
        engine=engine.name,
        frames=analysis.frames,
        seconds=round(time.perf_counter() - started, 2),
        keyframes=sorted({n for part in parts for n in part.supplied or part.role.keyframes if n in frames}),
        people=ledger.reports([finding for segment in done for finding in segment.findings]),
        left_alone=[person.number for person in analysis.people if person not in chosen and person.shows_in(frames)],
        notes=[*plate.notes, *notes, *workshop.notes(), *([STILL_IDENTIFIABLE] if brief.hiding else [])],
    )


def model_files(order: Order, brief: Brief) -> list[Path]:
    return [Path(path) for path in (order.checkpoint, brief.editor) if path and not callable(path)]


def _aligned_holdout(path: Path, plate: Plate, numbers: range) -> Holdout:
    holdout = Holdout(path, plate)
    holdout.align(numbers, [])
    return holdout


def _fingerprint(plate: Plate, order: Order, brief: Brief, parts: list[Part], inputs: list[Path]) -> str:
    if callable(brief.editor):
        return unrepeatable()
    models = model_files(order, brief)
    return fingerprint(plate, (replace(order, overwrite=False, consent=None), brief), parts, [*inputs, *models])


@contextmanager
def _saying_how_to_go_on(output: Path, outputs: Outputs) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = f" {_GOES_ON}" if outputs.hold_work else ""
        raise FacedoubleError(f"{output}: can't be written ({error.strerror or error}).{advice}") from error
    except KeyboardInterrupt:
        if outputs.hold_work:
            log.warning("Stopped. %s", _GOES_ON)
        raise
