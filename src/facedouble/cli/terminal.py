"""What the commands print: progress and errors on stderr, results on stdout."""

import contextlib
import json
import logging
import re
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facedouble.jobs.report import BatchReport, Report, Roster
    from facedouble.jobs.workshop import Progress
    from facedouble.weights import ModelStatus

_LOG_EVERY = 10.0  # seconds between lines of progress when stderr is not a terminal


def plain(text: str) -> str:
    """One line, with any control character in a file's name spelt out rather than obeyed."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], text)


def say(line: str) -> None:
    print(plain(line), file=sys.stderr)


def show(lines: list[str], result: dict[str, Any], as_json: bool) -> None:
    """With `--json`, stdout holds the one object, and the summary goes to stderr."""
    print("\n".join(map(plain, lines)), file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print(json.dumps(result))


class LogLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextlib.contextmanager
def progress() -> Iterator["Progress"]:
    if not sys.stderr.isatty():
        due = time.monotonic() + _LOG_EVERY

        def log(stage: str, done: int, total: int) -> None:
            nonlocal due
            if time.monotonic() > due:
                due = time.monotonic() + _LOG_EVERY
                say(f"{stage}: {done} of {total}")

        yield log
        return

    from rich import console
    from rich import progress as bars

    columns = (*bars.Progress.get_default_columns(), bars.MofNCompleteColumn())
    with bars.Progress(*columns, console=console.Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=None)

        def draw(stage: str, done: int, total: int) -> None:
            if done == 1 or stage != bar.tasks[0].description:
                bar.reset(task, completed=done)
            bar.update(task, description=stage, completed=done, total=total)

        yield draw


def _count(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"


def report_lines(report: "Report") -> list[str]:
    from facedouble.tracking.track import describe

    lines = [
        f"Wrote {report.output}: {_count(report.frames, 'frame')} in {report.seconds:.1f} s, labelled as synthetic."
    ]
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
