"""The job behind `evaluate`: one clip, or a folder of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facedouble.errors import InputError
from facedouble.jobs.casting.choosing import Chooser
from facedouble.jobs.casting.sources import Source
from facedouble.jobs.workshop import Workshop
from facedouble.media import Plate, open_plate
from facedouble.metrics.catalogue import FORMAT, OF_A_CLIP, Values
from facedouble.metrics.folders import check_folder, clips_in, result_in
from facedouble.metrics.frechet import Describer
from facedouble.metrics.likeness import Gallery, Likeness
from facedouble.metrics.measuring import measure
from facedouble.metrics.protocols import Protocol
from facedouble.metrics.scores import Score, mean_of, missing_from_all, score_of, values_of
from facedouble.metrics.subject import Subject, find_subject


@dataclass(frozen=True)
class SetScore:
    values: Values  # the means over the clips, and the metrics of a set
    missing: dict[str, str]
    clips: dict[str, Score]
    failed: dict[str, str]  # why each of these swaps could not be scored; they count as lost on every frame
    skipped: dict[str, str]  # why each of these plates could not be used; they don't count

    def as_json(self) -> dict[str, Any]:
        clips = {name: score.as_json() for name, score in self.clips.items()}
        details = {"missing": self.missing, "clips": clips, "failed": self.failed, "skipped": self.skipped}
        return {"format": FORMAT, **self.values, **details}


@dataclass(frozen=True)
class Evaluation:
    source: Source
    chooser: Chooser
    gallery: Gallery | None
    protocol: Protocol
    colorspace: str | None
    workshop: Workshop

    def clip(self, plate: Path, swapped: Path) -> Score:
        result = open_plate(swapped, self.colorspace)  # first, as it fails sooner than tracking does
        return self._score(self._subject(plate), result)

    def folder(self, plates: Path, swaps: Path, fvd: bool) -> SetScore:
        check_folder(swaps)
        clips, describer = clips_in(plates), Describer(fvd)
        scores, described, failed, skipped = {}, [], dict[str, str](), dict[str, str]()
        for name, plate in clips.items():
            subject = None
            try:
                subject = self._subject(plate)
                result = open_plate(result_in(swaps, name), self.colorspace)
                scores[name] = self._score(subject, result)
                described.append(describer.describe(subject, result))
            except InputError as error:
                (failed if subject else skipped)[name] = str(error)
        if not scores:
            raise InputError(next(iter((failed | skipped).values())))
        scored = list(scores.values())
        counted = [values_of(scores.get(name), scored) for name in (*scores, *failed)]
        distances, missing = describer.distances(described)
        means = {metric.key: mean_of(counted, metric.key) for metric in OF_A_CLIP}
        return SetScore(means | distances, missing_from_all(scored) | missing, scores, failed, skipped)

    def _subject(self, plate: Path) -> Subject:
        return find_subject(plate, self.chooser.choose, self.protocol, self.workshop, self.colorspace)

    def _score(self, subject: Subject, result: Plate) -> Score:
        likeness = Likeness.of(self.source, subject.people, self.gallery, self.workshop)
        readings = measure(subject, result, likeness, self.workshop)
        return score_of(readings, subject, likeness, self.workshop.recogniser)
