"""What a run of a benchmark found."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facedouble.metrics.catalogue import FORMAT, Values
from facedouble.metrics.frechet import Described
from facedouble.metrics.scores import Score


@dataclass(frozen=True)
class Record:
    """One method on one case, as kept for a later run."""

    fingerprint: str  # of all that the figures depend on
    score: Score
    described: Described
    shown: tuple[int, int]  # the frames in its strip


@dataclass(frozen=True)
class Outcome:
    method: str
    case: str
    clip: str
    tags: list[str]  # its difficulty, if it has one, then its clip's tags
    values: Values  # as they count: a failure is lost on every frame
    record: Record | None
    error: str | None

    def as_json(self) -> dict[str, Any]:
        named = {"method": self.method, "case": self.case, "clip": self.clip, "tags": self.tags, "error": self.error}
        return named | (self.record.score.as_json() if self.record else self.values)


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None  # 95%; None for one clip, and for a metric of a set


@dataclass(frozen=True)
class Row:
    method: str
    failed: int
    estimates: dict[str, Estimate | None]
    average_rank: float

    def value(self, key: str) -> float | None:
        estimate = self.estimates[key]
        return estimate.value if estimate else None


@dataclass(frozen=True)
class Table:
    split: str  # "all", or a tag
    cases: int
    rows: list[Row]


@dataclass(frozen=True)
class Results:
    output: Path
    protocol: str
    recogniser: str | None
    gallery: int  # faces that retrieval chooses among
    tables: list[Table]  # the first has all cases
    missing: dict[str, str]  # why each metric that no method has could not be had
    outcomes: list[Outcome]
    skipped: dict[str, str]  # why each of these cases could not be put to any method

    @property
    def report(self) -> Path:
        return self.output / "report.html"

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.error]

    def as_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "protocol": self.protocol,
            "recogniser": self.recogniser,
            "gallery": self.gallery,
            "tables": list(map(dataclasses.asdict, self.tables)),
            "missing": self.missing,
            "cases": [outcome.as_json() for outcome in self.outcomes],
            "skipped": self.skipped,
        }


def strip_path(output: Path, method: str, case: str) -> Path:
    return output / "frames" / method / f"{case}.jpg"
