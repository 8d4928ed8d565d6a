"""Track, search, choose, swap and blur, and then review."""

import functools
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from facedouble.errors import InputError
from facedouble.jobs.batch import run_batch
from facedouble.jobs.casting.brief import Brief
from facedouble.jobs.casting.parts import Casting
from facedouble.jobs.casting.sources import Portraits, Synthetic
from facedouble.jobs.hiding.blurs import blur_of_tracklet, blurs_of_person
from facedouble.jobs.hiding.caution import Selection
from facedouble.jobs.hiding.ledger import HidingLedger
from facedouble.jobs.hiding.options import HidingOptions
from facedouble.jobs.hiding.review import Review
from facedouble.jobs.hiding.stand_in_file import new_secret, read_secret, write_privately
from facedouble.jobs.hiding.stand_ins import StandIns, appearances
from facedouble.jobs.hiding.unfinished import Unfinished, clear_abandoned
from facedouble.jobs.order import Order
from facedouble.jobs.plan import Plan
from facedouble.jobs.report import BatchReport, Report
from facedouble.jobs.swapping import Job, Swapper, run_swap
from facedouble.jobs.workshop import Workshop
from facedouble.media import Plate
from facedouble.provenance import read_label
from facedouble.provenance.delivery import check_apart
from facedouble.tracking.recogniser import embed
from facedouble.tracking.track import Analysis, Person, describe, numbers_in, spans

STILL_IDENTIFIABLE = "Voice, hair, ears, body, clothes and surroundings are unchanged, and can still identify a person."


def run_hide(batch: list[Path], order: Order, options: HidingOptions, workshop: Workshop) -> Report | BatchReport:
    """With no `batch`, the order names the one plate."""
    options.check(bool(batch))
    brief = Brief("synthetic" if options.face is None else options.face, "all", hiding=True)
    try:
        with Review(options.review, order, workshop) if options.review else nullcontext() as review:
            hider = functools.partial(Hider, options, review)
            if batch:
                return run_batch(batch, order, brief, workshop, swapper_for=hider)
            return run_swap(order, brief, workshop, swapper_for=hider)
    finally:
        clear_abandoned()


class Hider(Swapper):
    """Hides the people in any number of plates, with one set of stand-ins."""

    def __init__(self, options: HidingOptions, review: Review | None, *for_swapper: Any) -> None:
        super().__init__(*for_swapper)
        self._options, self._review = options, review
        secret = read_secret(options.stand_in) if options.stand_in else new_secret()
        self._selection = Selection(options.who, options.spare, self._workshop)
        self._other_inputs = [*self._other_inputs, *self._selection.files]
        self._source = (
            StandIns(secret, self._workshop.recogniser) if options.face is None else self._shelf.open(options.face)
        )
        if type(self._source) is Synthetic:
            raise InputError(
                f"--face {options.face}: anyone could make that face again. Leave it out for a secret one."
            )

    def casting(self, plate: Plate) -> Casting:
        return Casting(self._brief, plate, self._engine, self._workshop, source=self._source)

    def swap(self, plate: Plate, order: Order) -> Report:
        options, workshop = self._options, self._workshop
        boxes = [region.box_in(plate) for region in options.regions]
        with self._begun(plate, order) as job:
            private = filter(None, [options.stand_in, self._review.page if self._review else None])
            check_apart([*((file, []) for file in private), (job.outputs.picture, [])])
            analysis = workshop.analyse(plate, order.colorspace, keep=False)
            hidden, notes = self._selection.hidden(plate.path, analysis)
            regions = [(box, region.frames(analysis)) for box, region in zip(boxes, options.regions, strict=True)]
            tracklets = workshop.search(plate, analysis.shots, [t for p in analysis.people for t in p.tracks])
            heads = [b for person in hidden for b in blurs_of_person(person, analysis, plate.rate, not options.blur)]
            heads += [blur_of_tracklet(tracklet, plate.rate) for tracklet in tracklets if tracklet.is_face]
            if not heads and not regions:
                cause = "everyone in it is spared" if analysis.people else "no face was found in it"
                raise InputError(f"{plate.path}: {cause}. Check that this is the right plate, or blur with --region.")
            plan, secret = self._plan(job, analysis, [] if options.blur else hidden)
            ledger = HidingLedger(hidden, analysis.numbers, heads, regions)
            settings = replace(options, review=None), secret
            report = self._rendered(job, plan, ledger, settings, labelled=_is_labelled(plate))
        blurred = ledger.blurred(report.people, plate)
        left_alone = [person for person in analysis.people if person not in hidden]
        if detected := spans(numbers_in(one.frames for one in blurred if one.cause == "detection")):
            whose = ", out of caution whoever's they are" if left_alone else ""
            notes.append(
                f"Possible faces that could not be followed are blurred on frames {describe(detected)}{whose}."
            )
        notes += [f"The region {region.text} is blurred." for region in options.regions]
        report = replace(report, blurred=blurred, left_alone=[person.number for person in left_alone])
        if self._review:
            notes += self._review.add(plate, analysis, report, [one for one in tracklets if not one.is_face])
        return replace(report, notes=[*notes, *report.notes, STILL_IDENTIFIABLE])

    def _plan(self, job: Job, analysis: Analysis, people: list[Person]) -> tuple[Plan, object]:
        """With all that the faces depend on, for the job's fingerprint."""
        secret: object = None
        if isinstance(self._source, Portraits):
            self._check_volunteer(self._source, people)
        elif people:
            secret = self._settle_stand_ins(job, people)
        return Plan(analysis, analysis.numbers, self.casting(job.plate).parts_of(people, analysis)), secret

    def _settle_stand_ins(self, job: Job, people: Sequence[Person]) -> object:
        """They are stored only now that the guard has passed the plate."""
        assert isinstance(self._source, StandIns)
        file, unfinished = self._options.stand_in, Unfinished(job.plate, job.outputs.work_folder)
        if not file and not self._source.secret.stand_ins and (stopped := unfinished.recall()):
            self._source = StandIns(stopped, self._workshop.recogniser)
        secret, known = self._source.secret, len(self._source.secret.stand_ins)
        slots = self._source.admit(appearances(job.plate, people, self._workshop.cover))
        if not file:
            unfinished.keep(secret)
        elif len(secret.stand_ins) > known:
            write_privately(file, secret.model_dump_json().encode())
        return secret.seed, [(slots[person], secret.stand_ins[slots[person]]) for person in people]

    def _check_volunteer(self, portraits: Portraits, people: list[Person]) -> None:
        if recogniser := self._workshop.recogniser:
            volunteer = embed(recogniser, portraits.crops[0].as_frame(), portraits.crops[0].mesh)
            for person in people:
                if np.dot(person.embedding, volunteer) > recogniser.same_person:  # type: ignore[arg-type]
                    raise InputError(
                        f"{portraits.files[0]}: it looks like person {person.number}, and so would not hide them. "
                        "Use another volunteer."
                    )


def _is_labelled(plate: Plate) -> bool:
    """Blurring a swapped plate must not rid it of its label."""
    label = read_label(plate.path)
    return label.valid or label.altered
