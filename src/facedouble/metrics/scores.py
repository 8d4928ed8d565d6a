"""From a clip's readings to its score, with lost frames counted against it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from facedouble.metrics import catalogue as metrics
from facedouble.metrics.catalogue import FORMAT, Metric, Values
from facedouble.metrics.likeness import NO_RECOGNISER, Likeness
from facedouble.metrics.measuring import Reading
from facedouble.metrics.subject import Subject
from facedouble.tracking.recogniser import Recogniser
from facedouble.tracking.track import Span, spans

_DIGITS = 6


@dataclass(frozen=True)
class Score:
    values: Values
    missing: dict[str, str]  # why each value that is None could not be had
    recogniser: str | None  # figures of identity compare only under the same one
    frames: int  # scored: those where the plate shows the actor clearly
    span: Span  # the first and last of them
    lost: list[Span]  # those of them where the swap shows no face
    likeness: list[tuple[int, float | None, float | None]]  # a frame, and its cosines to the portrait and the actor

    def as_json(self) -> dict[str, Any]:
        details = {name: value for name, value in vars(self).items() if name != "values"}
        return {"format": FORMAT, **self.values, **details}


def score_of(readings: list[Reading], subject: Subject, likeness: Likeness, recogniser: Recogniser | None) -> Score:
    lost = {reading.number for reading in readings if reading.lost}
    numbers = {reading.number for reading in readings}
    broken_steps = [n in lost or n - 1 in lost for n in numbers if n - 1 in numbers and subject.continues(n)]
    missing = _missing(likeness, recogniser, bool(broken_steps))
    values: Values = {metric.key: None for metric in metrics.OF_A_FRAME}
    for metric in metrics.OF_A_FRAME:
        if metric not in missing:
            measured = np.array([reading.values[metric] for reading in readings if metric in reading.values])
            share = np.mean(broken_steps) if metric in metrics.OF_CHANGE else len(lost) / len(numbers)
            values[metric.key] = round(metric.pooled(measured, float(share)), _DIGITS)
    values[metrics.LOST.key] = round(len(lost) / len(numbers), _DIGITS)
    timeline = [
        (reading.number, reading.values.get(metrics.ID_SIMILARITY), reading.values[metrics.ACTOR_SIMILARITY])
        for reading in readings
        if metrics.ACTOR_SIMILARITY in reading.values
    ]
    reasons = {metric.key: reason for metric, reason in missing.items()}
    return Score(
        values,
        reasons,
        recogniser.name if recogniser else None,
        len(numbers),
        (min(numbers), max(numbers)),
        spans(lost),
        list(timeline),
    )


def _missing(likeness: Likeness, recogniser: Recogniser | None, has_steps: bool) -> dict[Metric, str]:
    """Later reasons replace earlier ones, as they have to be put right first."""
    missing = {}
    if not len(likeness.rivals):
        missing[metrics.ID_RETRIEVAL] = "it needs a gallery of other faces; name one with --gallery"
    if likeness.embedding is None:
        missing |= dict.fromkeys((metrics.ID_SIMILARITY, metrics.ID_RETRIEVAL), "a made-up face has no portrait")
    if not has_steps:
        missing |= dict.fromkeys(metrics.OF_CHANGE, "no two consecutive frames are scored")
    if not recogniser:
        missing |= dict.fromkeys((*metrics.OF_IDENTITY, metrics.VIDD), NO_RECOGNISER)
    return missing


def values_of(score: Score | None, others: list[Score]) -> Values:
    """A result that could not be scored counts as lost on every frame, or a tool would gain by skipping hard clips."""
    if score:
        return score.values
    values: Values = {}
    for metric in metrics.OF_A_CLIP:
        measured = [value for other in others if (value := other.values[metric.key]) is not None]
        values[metric.key] = metric.pooled(np.array(measured), 1.0) if measured else None
    return values


def mean_of(values: list[Values], key: str) -> float | None:
    known = [value for each in values if (value := each[key]) is not None]
    return round(float(np.mean(known)), _DIGITS) if known else None


def missing_from_all(scores: list[Score]) -> dict[str, str]:
    first = scores[0].missing if scores else {}
    return {key: reason for key, reason in first.items() if all(key in score.missing for score in scores)}
