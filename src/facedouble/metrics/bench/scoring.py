"""Puts one case to one method, unless an earlier run has done so."""

import contextlib
import functools
import json
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from pydantic import TypeAdapter

from facedouble.aliases import Progress
from facedouble.errors import InputError, RefusedError
from facedouble.jobs.casting.sources import Portraits
from facedouble.jobs.workshop import Workshop
from facedouble.media import open_plate
from facedouble.metrics.bench.actors import person_at
from facedouble.metrics.bench.files import digest_of, fingerprint, write_json
from facedouble.metrics.bench.manifest import Case, Manifest
from facedouble.metrics.bench.methods import EngineMethod, Method
from facedouble.metrics.bench.results import Record, strip_path
from facedouble.metrics.bench.strips import draw_strip, telling_frames
from facedouble.metrics.catalogue import FORMAT
from facedouble.metrics.folders import result_in
from facedouble.metrics.frechet import Describer
from facedouble.metrics.likeness import Gallery, Likeness
from facedouble.metrics.measuring import measure
from facedouble.metrics.protocols import PROTOCOLS
from facedouble.metrics.scores import score_of
from facedouble.metrics.subject import Subject, find_subject
from facedouble.provenance.delivery import deliver_picture

RECORDS = "records"  # the folder of the results that a run resumes from
OTHER_TOOL = "external"  # the engine that a label names for a swap that we did not make

_RECORD = TypeAdapter(Record)


class BrokenCaseError(Exception):
    """The benchmark's own clip or face can't be used, which is no method's fault."""


@dataclass(frozen=True)
class Venue:
    bench: Path
    manifest: Manifest
    output: Path
    afresh: bool


class Scorer:
    """Loads a clip or a face only once a case needs it, so that resuming is quick."""

    def __init__(self, venue: Venue, describer: Describer, workshop: Workshop, progress: Progress | None) -> None:
        self._venue, self._describer, self._workshop, self._progress = venue, describer, workshop, progress
        self._clips = {clip.name: clip for clip in venue.manifest.clips}
        self._subject = functools.lru_cache(maxsize=1)(self._find_subject)
        faces = sorted({case.face for case in venue.manifest.cases})
        self.faces = {face: digest_of(venue.bench / face) for face in faces if (venue.bench / face).is_file()}

    def record(self, method: Method, case: Case) -> Record:
        inputs = self._inputs(case)
        if isinstance(method, EngineMethod):
            result, engine = self._swap(method, case, fingerprint(inputs, method.state)), method.engine
        else:
            result, engine = result_in(method.folder, case.name), OTHER_TOOL
        network = self._describer.network
        mark = fingerprint(inputs, digest_of(result), FORMAT, self.faces, network and network.metric.key)
        strip, kept = strip_path(self._venue.output, method.name, case.name), self._kept(method, case, "score")
        with contextlib.suppress(OSError, ValueError):
            record = _RECORD.validate_json(kept.read_bytes())
            if record.fingerprint == mark and strip.is_file() and not self._venue.afresh:
                return record

        subject, portrait, swapped = self._subject(case.clip), self._portrait(case), open_plate(result)
        likeness = Likeness.of(portrait, subject.people, self._gallery, self._workshop)
        readings = measure(subject, swapped, likeness, self._workshop)
        score, shown = score_of(readings, subject, likeness, self._workshop.recogniser), telling_frames(readings)
        picture = draw_strip(subject, swapped, portrait, shown, self._workshop)
        deliver_picture(strip, picture, engine=engine, overwrite=True)
        record = Record(mark, score, self._describer.describe(subject, swapped), shown)
        write_json(kept, record)
        return record

    def _swap(self, method: EngineMethod, case: Case, mark: str) -> Path:
        """A swap is kept apart from its score, as it may have cost hours and does not depend on the metrics."""
        kept, stem = self._kept(method, case, "swap"), self._venue.output / "swaps" / method.name / case.name
        with contextlib.suppress(OSError, ValueError, InputError):
            made = result_in(stem.parent, case.name)
            if json.loads(kept.read_bytes()) == [mark, digest_of(made)] and not self._venue.afresh:
                return made
        subject, face = self._subject(case.clip), self._portrait(case).files[0]
        made = method.swap(subject, face, stem, self._workshop.recogniser, self._progress)
        write_json(kept, [mark, digest_of(made)])
        return made

    def _kept(self, method: Method, case: Case, kind: str) -> Path:
        return self._venue.output / RECORDS / method.name / f"{case.name}.{kind}.json"

    def _inputs(self, case: Case) -> str:
        clip, recogniser = self._clips[case.clip], self._workshop.recogniser
        path = self._venue.bench / clip.path
        if case.face not in self.faces:
            raise BrokenCaseError(f"{self._venue.bench / case.face}: it is missing. Restore it.")
        if not path.exists() or digest_of(path) != clip.sha256:
            raise BrokenCaseError(f"{path}: it is missing, or not the clip that the manifest lists. Restore it.")
        setting = metadata.version("facedouble"), self._venue.manifest.protocol, recogniser and recogniser.name
        return fingerprint(setting, clip.sha256, clip.actor, self.faces[case.face])

    def _find_subject(self, name: str) -> Subject:
        clip = self._clips[name]
        protocol = PROTOCOLS[self._venue.manifest.protocol]
        try:
            return find_subject(self._venue.bench / clip.path, person_at(clip.actor), protocol, self._workshop)
        except (InputError, RefusedError) as error:
            raise BrokenCaseError(str(error)) from error

    def _portrait(self, case: Case) -> Portraits:
        try:
            return Portraits([self._venue.bench / case.face], self._workshop)
        except (InputError, RefusedError) as error:
            raise BrokenCaseError(str(error)) from error

    @functools.cached_property
    def _gallery(self) -> Gallery | None:
        files = [self._venue.bench / face for face in self.faces]
        return Gallery.read(files, self._workshop) if self._workshop.recogniser else None
