"""The jobs' results as lines for people, which the commands print and the studio shows."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # so that --help need not wait for NumPy
    from facedouble.jobs.report import BatchReport, Report, Roster
    from facedouble.weights import ModelStatus


def plain(text: str) -> str:
    """One line, with any control character in a file's name spelt out rather than obeyed."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text)


def _count(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"


def report_lines(report: "Report") -> list[str]:
    from facedouble.tracking.track import describe

    label = "labelled as synthetic" if report.labelled else "with no synthetic face, and so no label"
    lines = [f"Wrote {report.output}: {_count(report.frames, 'frame')} in {report.seconds:.1f} s, {label}."]
    for person in report.people:
        states = (("swapped on", person.swapped), ("head obscured on", person.obscured), ("MISSED on", person.missed))
        lines.append(
            f"Person {person.person}: " + "; ".join(f"{s} {describe(spans)}" for s, spans in states if spans) + "."
        )
    if report.left_alone:
        who = "1 person was" if len(report.left_alone) == 1 else f"{len(report.left_alone)} people were"
        lines.append(f"{who} left alone: person {', '.join(map(str, report.left_alone))}.")
    return lines + report.notes


def batch_lines(batch: "BatchReport") -> list[str]:
    """A note that holds for every plate is given once."""
    notes = batch.swapped[0].notes if batch.swapped else []
    common = [note for note in notes if all(note in report.notes for report in batch.swapped)]
    lines = [line for report in batch.swapped for line in report_lines(report) if line not in common]
    total = _count(len(batch.swapped) + len(batch.failed), "plate")
    failures = [f"FAILED {failure.plate.name}: {failure.error}" for failure in batch.failed]
    return [*lines, *common, *failures, f"Swapped {len(batch.swapped)} of {total} in {batch.seconds:.1f} s."]


def roster_lines(roster: "Roster") -> list[str]:
    from facedouble.tracking.track import describe

    lines = [f"{_count(roster.frames, 'frame')} in {_count(len(roster.shots), 'shot')}: {describe(roster.shots)}."]
    for person in roster.people:
        x, y, width, height = person.box
        flat = "; it never moves, so it may be a picture" if person.picture else ""
        lines.append(
            f"Person {person.person}: frames {describe(person.frames)}; first {width}×{height} at {x},{y}{flat}."
        )
    if not roster.people:
        lines.append("No face was found.")
    return lines + ([f"Contact sheet: {roster.sheet}"] if roster.sheet else []) + roster.notes


def model_lines(models: list["ModelStatus"]) -> list[str]:
    lines = []
    for model in models:
        lines.append(f"{model.name}{'' if model.required else ' (optional)'}: {model.purpose}")
        lines += [f"  from {model.source}", f"  licence: {model.licence}", f"  {model.path or 'not fetched yet'}"]
    return lines
