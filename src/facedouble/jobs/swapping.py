"""The job behind `swap`: read, analyse, render, write, label."""

import functools
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from facedouble.cluster import Crew, Kit, open_crew
from facedouble.cluster.remaking import engine_again, plate_again
from facedouble.engines import open_engine
from facedouble.engines.interface import Engine
from facedouble.errors import FacedoubleError
from facedouble.jobs.casting.brief import Brief
from facedouble.jobs.casting.parts import Casting
from facedouble.jobs.casting.sources import SourceShelf
from facedouble.jobs.order import Order
from facedouble.jobs.plan import Plan
from facedouble.jobs.rendering.holdout import Holdout
from facedouble.jobs.rendering.ledger import Ledger
from facedouble.jobs.rendering.renderer import Renderer
from facedouble.jobs.rendering.segments import Segment, segment_length, segments_of
from facedouble.jobs.report import Report
from facedouble.jobs.second_pass import SecondPass
from facedouble.jobs.workshop import Workshop
from facedouble.jobs.writing.fingerprint import fingerprint, unrepeatable
from facedouble.jobs.writing.outputs import Outputs
from facedouble.media import Plate, open_plate
from facedouble.provenance import consent_hash
from facedouble.threads import one_thread_a_stage

_GOES_ON = "The finished part is kept, and the same command goes on from there."

log = logging.getLogger("facedouble")


@dataclass(frozen=True)
class Job:
    """One plate, with its inputs checked and its outputs claimed."""

    plate: Plate
    order: Order
    casting: Casting
    holdout: Holdout | None
    outputs: Outputs
    started: float

    @property
    def held(self) -> list[Path]:
        return self.holdout.files if self.holdout else []


class Swapper:
    """Swaps any number of plates alike, and reads their portraits and editor once."""

    def __init__(
        self, brief: Brief, engine: Engine, workshop: Workshop, crew: Crew, other_inputs: Sequence[Path] = ()
    ) -> None:
        """`other_inputs` are kept from being overwritten, as a job's own are."""
        self._brief, self._engine, self._workshop, self._crew = brief, engine, workshop, crew
        self._other_inputs, self._shelf = other_inputs, SourceShelf(workshop)

    def casting(self, plate: Plate) -> Casting:
        return Casting(self._brief, plate, self._engine, self._workshop, self._shelf)

    def swap(self, plate: Plate, order: Order) -> Report:
        with self._begun(plate, order) as job:
            analysis = self._workshop.analyse(plate, order.colorspace, order.end, crew=self._crew)
            plan = Plan.of(analysis, order, job.casting)
            return self._rendered(job, plan, Ledger((part.person for part in plan.parts), plan.frames))

    @contextmanager
    def _begun(self, plate: Plate, order: Order) -> Iterator[Job]:
        started, outputs = time.perf_counter(), Outputs(plate, order, private=self._brief.hiding)
        holdout = Holdout(order.holdout, plate) if order.holdout else None
        if order.consent:
            consent_hash(order.consent)
        with one_thread_a_stage():
            job = Job(plate, order, self.casting(plate), holdout, outputs, started)
            inputs = [*plate.files, *job.casting.files, *job.held, *filter(None, [order.consent]), *self._other_inputs]
            with outputs.claimed(inputs):
                yield job

    def _rendered(self, job: Job, plan: Plan, ledger: Ledger, settings: object = None, labelled: bool = True) -> Report:
        """`settings` are any others that the pictures depend on. Only a plan with no new face may go unlabelled."""
        outputs, labelled = job.outputs, labelled or bool(plan.parts)
        second_pass = self._second_pass(job, plan, ledger)
        kept = outputs.resume(self._fingerprint(job, plan, settings), second_pass.segments)
        with _saying_how_to_go_on(outputs):
            done, taken_up = self._render_the_rest(second_pass, kept, outputs, job.order, job.held)
            notes = outputs.publish(done, self._engine.name if labelled else None)
        if taken_up:
            notes.append(f"{taken_up} frames were taken over from a run that was stopped.")
        return Report(
            output=outputs.picture,
            engine=self._engine.name,
            frames=plan.analysis.frames,
            seconds=round(time.perf_counter() - job.started, 2),
            keyframes=plan.keyframes,
            people=ledger.reports([finding for segment in done for finding in segment.findings]),
            left_alone=plan.left_alone,
            notes=[*job.plate.notes, *notes, *self._workshop.notes()],
            labelled=labelled,
        )

    def _second_pass(self, job: Job, plan: Plan, ledger: Ledger) -> SecondPass:
        plate, numbers = job.plate, plan.analysis.numbers
        if job.holdout:
            job.holdout.align(numbers, [number for part in plan.parts for number in part.numbers])
        return SecondPass(
            plate=plate,
            segments=segments_of(numbers, segment_length(plate, self._engine)),
            renderer=Renderer(plate, plan.parts, plan.analysis.people, self._engine, self._workshop, job.holdout),
            ledger=ledger,
            destination=job.outputs.destination,
        )

    def _fingerprint(self, job: Job, plan: Plan, more: object) -> str:
        if callable(self._brief.editor):
            return unrepeatable()
        settings = replace(job.order, overwrite=False, consent=None), self._brief, more
        inputs = [*job.casting.files, *job.held, *model_files(job.order, self._brief)]
        return fingerprint(job.plate, settings, plan.parts, inputs)

    def _render_the_rest(
        self, second_pass: SecondPass, kept: list[Segment], outputs: Outputs, order: Order, held: list[Path]
    ) -> tuple[list[Segment], int]:
        """All the segments in order, and the count of frames that were kept. `held` are the holdout's files."""
        done = {segment.first: segment for segment in kept}
        to_do = [numbers for numbers in second_pass.segments if numbers.start not in done]
        frames = sum(map(len, second_pass.segments))
        taken_up = frames - sum(map(len, to_do))
        count = self._workshop.counter("Rendering", frames, taken_up)
        plate, keyframes = second_pass.plate, [Path(self._brief.keyframes)] if self._brief.keyframes else []
        kit = Kit(
            reads=[*plate.files, *held, *model_files(order, self._brief), *keyframes],
            writes=[path.parent for path in (outputs.picture, *order.passes.values())],
            remade=[plate_again(plate, order.colorspace), engine_again(self._engine, order.checkpoint)],
            tally=count,
        )
        for segment in self._crew.share(functools.partial(second_pass.render, wrote_frame=count), to_do, kit):
            outputs.keep(segment)
            done[segment.first] = segment
        return [done[first] for first in sorted(done)], taken_up


def run_swap(
    order: Order,
    brief: Brief,
    workshop: Workshop,
    cluster: str | None = None,
    swapper_for: Callable[..., Swapper] = Swapper,
) -> Report:
    plate, engine = open_plate(order.plate, order.colorspace), open_engine(order.engine, order.checkpoint)
    with open_crew(cluster, workshop, [order.engine]) as crew:
        return swapper_for(brief, engine, workshop, crew).swap(plate, order)


def model_files(order: Order, brief: Brief) -> list[Path]:
    return [Path(path) for path in (order.checkpoint, brief.editor) if path and not callable(path)]


@contextmanager
def _saying_how_to_go_on(outputs: Outputs) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = f" {_GOES_ON}" if outputs.hold_work else ""
        raise FacedoubleError(f"{outputs.picture}: can't be written ({error.strerror or error}).{advice}") from error
    except KeyboardInterrupt:
        if outputs.hold_work:
            log.warning("Stopped. %s", _GOES_ON)
        raise
