"""The job behind `keyframes`: the swapped keyframes alone, as whole frames for an artist to retouch."""

import time
from dataclasses import replace

from facedouble.engines import open_engine
from facedouble.errors import InputError
from facedouble.jobs.casting.brief import Brief
from facedouble.jobs.casting.parts import Casting
from facedouble.jobs.order import Order
from facedouble.jobs.plan import Plan
from facedouble.jobs.rendering.ledger import Ledger
from facedouble.jobs.rendering.renderer import Renderer
from facedouble.jobs.report import Report
from facedouble.jobs.workshop import Workshop
from facedouble.keyframing.supplied import file_name, keyframe_pixels
from facedouble.media import open_plate, pictures_in, write_picture
from facedouble.media.reel import Shuttle
from facedouble.provenance import Delivery, consent_hash
from facedouble.threads import one_thread_a_stage


def run_keyframes(order: Order, brief: Brief, workshop: Workshop) -> Report:
    started = time.perf_counter()
    plate, engine = open_plate(order.plate, order.colorspace), open_engine("mesh")
    folder = order.output or plate.path.with_name(f"{plate.path.stem}.keyframes")
    if folder.is_file():
        raise InputError(f"{folder}: this is a file. Name a folder with -o.")
    if order.consent:
        consent_hash(order.consent)
    with one_thread_a_stage():
        casting = Casting(brief, plate, engine, workshop)
        # Pictures that are there already would be read back as keyframes, whatever their names.
        present = pictures_in(folder) if folder.is_dir() else []
        expected = [*present, folder / file_name(plate.first)]
        with Delivery(folder, expected, [*plate.files, *casting.files], order.overwrite) as delivery:
            analysis = workshop.analyse(plate, order.colorspace, order.end)
            plan = Plan.of(analysis, order, casting)
            numbers = sorted(
                {n for p in plan.parts for n in [k for k in p.role.keyframes if k in p.numbers] or p.numbers[:1]}
            )
            parts = [replace(part, numbers=[n for n in numbers if n in part.numbers]) for part in plan.parts]
            ledger, written = Ledger((part.person for part in parts), range(0)), []
            renderer = Renderer(plate, parts, analysis.people, engine, workshop)
            rendered = renderer.render(map(Shuttle(plate).at, numbers), numbers)
            for frame, drawn in workshop.counted("Rendering", rendered, len(numbers)):
                ledger.note(frame, drawn)
                written.append(delivery.scratch_output / file_name(frame.number))
                write_picture(written[-1], keyframe_pixels(frame))
            delivery.publish(written, engine=engine.name, consent=order.consent)
    stale = [file.name for file in present if file.name not in {new.name for new in written}]
    notes = (
        [f"{len(stale)} older pictures, such as {stale[0]}, are still there and count as keyframes."] if stale else []
    )
    seconds = round(time.perf_counter() - started, 2)
    return Report(
        folder,
        engine.name,
        len(numbers),
        seconds,
        numbers,
        ledger.reports(ledger.hand_over()),
        plan.left_alone,
        plate.notes + notes,
    )
