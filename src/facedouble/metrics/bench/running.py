"""The job behind `bench run`."""

import contextlib
import functools
import itertools
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from facedouble.aliases import Progress
from facedouble.cluster import Crew, Kit, open_crew
from facedouble.cluster.sameness import check_model
from facedouble.errors import FacedoubleError, InputError
from facedouble.jobs.workshop import Workshop
from facedouble.metrics.bench.export import export
from facedouble.metrics.bench.files import is_occupied
from facedouble.metrics.bench.manifest import FILE_NAME, Case, Manifest, read_manifest
from facedouble.metrics.bench.methods import EngineMethod, Method
from facedouble.metrics.bench.page import publish_page
from facedouble.metrics.bench.results import Outcome, Record, Results
from facedouble.metrics.bench.scoring import RECORDS, BrokenCaseError, Scorer, Venue
from facedouble.metrics.bench.tables import tables_of
from facedouble.metrics.catalogue import ID_RETRIEVAL
from facedouble.metrics.frechet import Describer
from facedouble.metrics.scores import missing_from_all, values_of
from facedouble.tracking.recogniser import Recogniser

Attempts = dict[tuple[str, Case], Record | str]  # by method and case: the record, or why there is none

log = logging.getLogger("facedouble")


def run(
    bench: Path,
    methods: list[Method],
    output: Path,
    fvd: bool,
    overwrite: bool,
    cluster: str | None,
    recogniser: Recogniser | None,
    progress: Progress | None,
) -> Results:
    path = bench if bench.is_file() else bench / FILE_NAME
    manifest = read_manifest(path)
    workshop = Workshop(recogniser, progress)
    engines = [method.engine for method in methods if isinstance(method, EngineMethod)]
    with open_crew(cluster, workshop, engines) as crew, _claimed(output, overwrite):
        venue, describer = Venue(path.parent, manifest, output, overwrite), Describer(fvd)
        scorer = Scorer(venue, describer, workshop, progress)
        folders = (method.checkpoint if isinstance(method, EngineMethod) else method.folder for method in methods)
        reads = [path, *filter(None, folders), *(venue.bench / clip.path for clip in manifest.clips)]
        again = functools.partial(_workers_scorer, venue, fvd, _video_metric(describer), workshop)
        attempts, skipped = _attempt_all(manifest.cases, methods, scorer, crew, Kit(reads, [output], [(scorer, again)]))
        records = [attempt for attempt in attempts.values() if isinstance(attempt, Record)]
        if not records:
            raise InputError(f"No case could be scored. The first: {[*attempts.values(), *skipped.values()][0]}")
        outcomes = _outcomes(attempts, records, manifest)
        tables = tables_of(outcomes, describer, manifest.seed)
        missing = missing_from_all([record.score for record in records])
        if workshop.recogniser and ID_RETRIEVAL.key in missing:
            missing[ID_RETRIEVAL.key] = "the benchmark has only one face"
        missing |= describer.distances([])[1]
        missing = {key: why for key, why in missing.items() if not any(row.estimates[key] for row in tables[0].rows)}
        name = records[0].score.recogniser
        results = Results(output, manifest.protocol, name, len(scorer.faces), tables, missing, outcomes, skipped)
        export(results)
        publish_page(results)
    return results


def _video_metric(describer: Describer) -> str | None:
    return describer.network.metric.key if describer.network else None


def _workers_scorer(venue: Venue, fvd: bool, video_metric: str | None, workshop: Workshop) -> Scorer:
    describer = Describer(fvd)
    check_model("video network", _video_metric(describer), video_metric)
    return Scorer(venue, describer, workshop, None)


def _attempt_all(
    cases: list[Case], methods: list[Method], scorer: Scorer, crew: Crew, kit: Kit
) -> tuple[Attempts, dict[str, str]]:
    """A clip's cases go to one worker, which then tracks it once."""
    by_clip = [list(group) for _, group in itertools.groupby(enumerate(cases, 1), lambda entry: entry[1].clip)]
    found = dict(crew.share(functools.partial(_attempt_cases, methods, scorer, len(cases)), by_clip, kit))
    attempts: Attempts = {}
    skipped = {}
    for case in cases:
        if isinstance(own := found[case], str):
            skipped[case.name] = own
        else:
            attempts |= own
    return attempts, skipped


def _attempt_cases(
    methods: list[Method], scorer: Scorer, total: int, by_clip: Iterable[list[tuple[int, Case]]]
) -> Iterator[tuple[Case, Attempts | str]]:
    """Each case's attempts, or why it could not be put to any method."""
    for number, case in itertools.chain.from_iterable(by_clip):
        log.info("Case %d of %d: %s", number, total, case.name)
        try:
            yield case, {(method.name, case): _attempt(method, case, scorer) for method in methods}
        except BrokenCaseError as error:
            yield case, str(error)


def _attempt(method: Method, case: Case, scorer: Scorer) -> Record | str:
    try:
        return scorer.record(method, case)
    except BrokenCaseError:
        raise
    except FacedoubleError as error:
        return str(error)
    except Exception as error:  # an engine can fail in any way, as by running out of memory on one long clip
        log.debug("%s failed on %s", method.name, case.name, exc_info=True)
        return f"{type(error).__name__}: {error}"


def _outcomes(attempts: Attempts, records: list[Record], manifest: Manifest) -> list[Outcome]:
    tags, scores = {clip.name: clip.tags for clip in manifest.clips}, [record.score for record in records]
    outcomes = []
    for (method, case), attempt in attempts.items():
        record, error = (attempt, None) if isinstance(attempt, Record) else (None, attempt)
        own = [*filter(None, [case.difficulty]), *tags[case.clip]]
        values = values_of(record.score if record else None, scores)
        outcomes.append(Outcome(method, case.name, case.clip, own, values, record, error))
    return outcomes


@contextlib.contextmanager
def _claimed(output: Path, overwrite: bool) -> Iterator[None]:
    """Locks a folder that is new or an earlier run's, and takes it away again if nothing was put there."""
    records, lock = output / RECORDS, FileLock(output / RECORDS / ".lock", blocking=False)
    if is_occupied(output) and not records.is_dir() and not overwrite:
        raise InputError(f"{output}: it already exists, and holds no run to resume. Choose another -o.")
    made = [folder for folder in (records, *records.parents) if not folder.exists()]
    try:
        records.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise InputError(f"{output}: another run is writing it. Wait, or choose another -o.") from error
    except OSError as error:
        raise InputError(f"{output}: it can't be written ({error.strerror}). Choose another -o.") from error
    try:
        yield
    finally:
        lock.release()
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink(missing_ok=True)
            for folder in made:
                folder.rmdir()
