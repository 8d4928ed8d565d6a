"""The Python API of evaluation: the same verbs as the commands."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from facedouble.aliases import PathLike, Progress
from facedouble.jobs.casting.choosing import Chooser, Who, WhoLike
from facedouble.jobs.casting.sources import FaceLike, open_source
from facedouble.jobs.workshop import Workshop
from facedouble.metrics.evaluating import Evaluation, SetScore
from facedouble.metrics.folders import is_batch
from facedouble.metrics.likeness import Gallery, faces_in
from facedouble.metrics.protocols import CINEFACEBENCH, protocol_named
from facedouble.metrics.scores import Score
from facedouble.threads import one_thread_a_stage
from facedouble.tracking.recogniser import Recogniser

if TYPE_CHECKING:
    from facedouble.metrics.bench.manifest import Manifest
    from facedouble.metrics.bench.results import Results

log = logging.getLogger("facedouble")


def evaluate(
    plate: PathLike,
    swapped: PathLike,
    face: FaceLike,
    *,
    who: WhoLike | None = None,
    gallery: PathLike | None = None,
    protocol: str = CINEFACEBENCH.name,
    fvd: bool = True,
    colorspace: str | None = None,
    recogniser: Recogniser | None = None,
    progress: Progress | None = None,
) -> Score | SetScore:
    """Scores any tool's swap of a plate, or a folder of swaps against a folder of plates with the same names.

    `face` and `who` are as they were given to `swap`. `gallery` is a folder of other people's portraits.
    """
    rules, workshop = protocol_named(protocol), Workshop(recogniser, progress)
    with one_thread_a_stage():
        source, chooser = open_source(face, workshop), Chooser(None if who is None else Who.parse(who), workshop)
        files = [] if gallery is None else faces_in(Path(gallery))
        others = Gallery.read(files if workshop.recogniser else [], workshop)
        for reason in others.rejected:
            log.warning("Left out of the gallery: %s", reason)
        evaluation = Evaluation(source, chooser, others, rules, colorspace, workshop)
        if is_batch(Path(plate)):
            return evaluation.folder(Path(plate), Path(swapped), fvd)
        return evaluation.clip(Path(plate), Path(swapped))


def bench_build(
    clips: PathLike,
    faces: PathLike,
    output: PathLike,
    *,
    protocol: str = CINEFACEBENCH.name,
    pairs: PathLike | None = None,
    seed: int = 0,
    overwrite: bool = False,
    recogniser: Recogniser | None = None,
    progress: Progress | None = None,
) -> "Manifest":
    """Builds a benchmark in the folder `output`. `pairs` is a table of clips and faces, to pair them yourself."""
    from facedouble.metrics.bench.building import Plan, build

    table = None if pairs is None else Path(pairs)
    plan = Plan(Path(clips), Path(faces), Path(output), protocol_named(protocol), table, seed, overwrite)
    with one_thread_a_stage():
        return build(plan, Workshop(recogniser, progress))


def bench_run(
    bench: PathLike,
    output: PathLike,
    *,
    engine: str | Sequence[str] = (),
    results: PathLike | Sequence[PathLike] = (),
    fvd: bool = True,
    overwrite: bool = False,
    cluster: str | None = None,
    recogniser: Recogniser | None = None,
    progress: Progress | None = None,
) -> "Results":
    """Runs engines on a benchmark and scores them, and other tools' folders of `results`, into the folder `output`.

    An engine is NAME[@KEYFRAME_INTERVAL][=CHECKPOINT]; with neither engines nor results, it is the mesh engine. A
    second call carries on where the first stopped, unless `overwrite` is set. `cluster` is as for `swap`.
    """
    from facedouble.metrics.bench.methods import methods_of
    from facedouble.metrics.bench.running import run

    methods = methods_of(engine, results)
    with one_thread_a_stage():
        return run(Path(bench), methods, Path(output), fvd, overwrite, cluster, recogniser, progress)
