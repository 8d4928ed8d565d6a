"""`swap` or `hide` on several plates, or on a folder of clips."""

import functools
import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from facedouble.cluster import Crew, Kit, open_crew
from facedouble.cluster.remaking import engine_again
from facedouble.engines import open_engine
from facedouble.errors import FacedoubleError, InputError, ModelError
from facedouble.jobs.casting.brief import Brief
from facedouble.jobs.order import Order
from facedouble.jobs.report import BatchReport, Failure, PlateReport
from facedouble.jobs.swapping import Swapper, model_files
from facedouble.jobs.workshop import Workshop
from facedouble.media import Plate, open_plate
from facedouble.media.containers import CONTAINERS, ONLY_READ
from facedouble.media.image_files import WRITABLE
from facedouble.media.pass_writers import Pass, default_suffix
from facedouble.media.plate import SWAPPED
from facedouble.provenance import consent_hash, read_label

log = logging.getLogger("facedouble")


def clips_in(folder: Path) -> list[Path]:
    """Its videos, less hidden ones and what an earlier run wrote. Empty for a sequence's folder, and for a file."""
    videos = [
        file
        for file in (sorted(folder.iterdir()) if folder.is_dir() else ())
        if file.suffix.lower() in (*CONTAINERS, *ONLY_READ) and not file.name.startswith(".") and file.is_file()
    ]
    return [file for file in videos if not _is_output(file)]


def _is_output(file: Path) -> bool:
    try:
        return file.stem.endswith(SWAPPED) or read_label(file).valid
    except InputError:  # it will be reported with the other bad plates
        return False


def run_batch(
    named: list[Path],
    order: Order,
    brief: Brief,
    workshop: Workshop,
    cluster: str | None = None,
    swapper_for: Callable[..., Swapper] = Swapper,
) -> BatchReport:
    """`order` names folders for its outputs. A plate's own fault is recorded, and one in the options is raised."""
    started = time.perf_counter()
    paths = list({os.path.realpath(path): path for given in named for path in clips_in(given) or [given]}.values())
    _check(order, brief)
    engine = open_engine(order.engine, order.checkpoint)
    outcomes: list[PlateReport | Failure] = []
    with open_crew(cluster, workshop, [order.engine]) as crew:
        # Short clips have too few segments to share, so where there are plates enough, each worker takes whole ones.
        between, within = (crew, Crew()) if len(paths) >= crew.size else (Crew(), crew)
        folders = [*([order.output] if order.output else (path.parent for path in paths)), *order.passes.values()]
        kit = Kit([*paths, *model_files(order, brief)], folders, [engine_again(engine, order.checkpoint)])
        swapper = swapper_for(brief, engine, workshop, within, paths)
        orders = _orders(paths, order, swapper, outcomes)
        outcomes += list(between.share(functools.partial(_swap, swapper), orders, kit))
    places = {path: place for place, path in enumerate(paths)}
    outcomes.sort(key=lambda outcome: places[outcome.plate])
    swapped = [outcome for outcome in outcomes if isinstance(outcome, PlateReport)]
    failed = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    folder = order.output or (named[0] if named[0].is_dir() else named[0].parent)
    return BatchReport(folder, round(time.perf_counter() - started, 2), swapped, failed)


def _orders(
    paths: list[Path], order: Order, swapper: Swapper, failed: list[PlateReport | Failure]
) -> Iterator[tuple[Path, Order]]:
    """One for each plate that opens and has names of its own. The others go into `failed`."""
    taken: dict[str, Path] = {}
    rehearsed = False
    for count, path in enumerate(paths, 1):
        log.info("Plate %d of %d: %s", count, len(paths), path)
        try:
            plate = open_plate(path, order.colorspace)
            own = _order_for(plate, order)
            _take_names(own, taken)
        except Exception as error:
            failed.append(_failure(path, error))
            continue
        if not rehearsed:  # a bad portrait would fail every plate alike, so it ends the batch
            swapper.casting(plate)
            rehearsed = True
        yield path, own


def _swap(swapper: Swapper, orders: Iterable[tuple[Path, Order]]) -> Iterator[PlateReport | Failure]:
    for path, order in orders:
        try:
            report = swapper.swap(open_plate(path, order.colorspace), order)
        except ModelError:
            raise
        except Exception as error:
            yield _failure(path, error)
        else:
            yield PlateReport(**vars(report), plate=path)


def _check(order: Order, brief: Brief) -> None:
    for flag, given in (("--holdout", order.holdout), ("--keyframes", brief.keyframes)):
        if given:
            raise InputError(f"{given}: {flag} belongs to one plate, and this is a batch. Swap that plate by itself.")
    for folder in filter(None, [order.output, *order.passes.values()]):
        if not folder.is_dir() and (folder.exists() or folder.suffix.lower() in (*CONTAINERS, *WRITABLE)):
            raise InputError(f"{folder}: one file can't hold the results of a batch. Name a folder.")
    if order.consent:
        consent_hash(order.consent)


def _order_for(plate: Plate, order: Order) -> Order:
    output = order.default_output(plate)
    named = output.parent if plate.kind == "sequence" else output  # a sequence has a folder to itself
    stem = named.name.rpartition(SWAPPED)[0]

    def pass_path(kind: Pass, folder: Path) -> Path:
        name, suffix = f"{stem}.{kind.value}", default_suffix(plate, kind)
        return folder / (name + suffix) if plate.kind == "still" else folder / name / f"{kind.value}.######{suffix}"

    return replace(
        order,
        plate=plate.path,
        output=order.output / output.relative_to(named.parent) if order.output else output,
        passes={kind: pass_path(kind, folder) for kind, folder in order.passes.items()},
    )


def _take_names(order: Order, taken: dict[str, Path]) -> None:
    """Even with --overwrite, one plate's result never replaces another's."""
    for output in filter(None, [order.output, *order.passes.values()]):
        if (owner := taken.setdefault(os.path.realpath(output).casefold(), order.plate)) != order.plate:
            raise InputError(f"{order.plate}: {output} is already the result of {owner}. Rename one of the plates.")


def _failure(path: Path, error: Exception) -> Failure:
    if isinstance(error, FacedoubleError):
        return Failure(path, str(error), error.exit_code)
    cause = f"{type(error).__name__}: {error}"
    return Failure(path, f"{path}: {cause}. Swap it by itself to see more.", FacedoubleError.exit_code)
