"""What the jobs return. `as_json` gives the object that `--json` prints."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from facedouble.box import Box
from facedouble.errors import FacedoubleError, InputError, RefusedError
from facedouble.tracking.track import Span


@dataclass(frozen=True)
class _Json:
    def as_json(self) -> dict[str, Any]:
        return dataclasses.asdict(
            self, dict_factory=lambda items: {k: str(v) if isinstance(v, Path) else v for k, v in items}
        )


@dataclass(frozen=True)
class PersonReport:
    person: int
    swapped: list[Span]
    missed: list[Span]  # frames where they were, or probably were, in view with their own face
    obscured: list[Span]  # frames where `hide` covered their head instead


@dataclass(frozen=True)
class Blurred:
    frames: Span
    box: Box  # on the middle one
    cause: Literal["person", "detection", "region"]  # a detection is a possible face that no track has
    person: int | None


@dataclass(frozen=True)
class Report(_Json):
    output: Path
    engine: str
    frames: int
    seconds: float
    keyframes: list[int]
    people: list[PersonReport]
    left_alone: list[int]
    notes: list[str]
    blurred: list[Blurred] = field(default_factory=list, kw_only=True)
    labelled: bool = field(default=True, kw_only=True)  # footage that `hide` has only blurred is real


@dataclass(frozen=True)
class PlateReport(Report):
    plate: Path


@dataclass(frozen=True)
class Failure:
    plate: Path
    error: str  # the line that swapping it alone would print
    exit_code: int


@dataclass(frozen=True)
class BatchReport(_Json):
    output: Path  # the folder that was named for the results, or else the first plate's
    seconds: float
    swapped: list[PlateReport]
    failed: list[Failure]

    @property
    def exit_code(self) -> int:
        """That of the gravest failure, or 0."""
        codes = {failure.exit_code for failure in self.failed}
        return next((e.exit_code for e in (RefusedError, FacedoubleError, InputError) if e.exit_code in codes), 0)


@dataclass(frozen=True)
class Appearance:
    person: int
    frames: list[Span]
    box: Box  # the face on their first frame
    picture: bool  # it never moves but as a flat thing: a poster or a photograph


@dataclass(frozen=True)
class Roster(_Json):
    frames: int
    shots: list[Span]
    people: list[Appearance]
    sheet: Path | None
    notes: list[str]


@dataclass(frozen=True)
class Verdict(_Json):
    label: bool  # a valid manifest with the synthetic source type
    watermark: bool
    altered: bool  # labelled, but changed after signing
    consent: str | None  # the release form's SHA-256
    detail: str  # of the label
    watermark_detail: str
