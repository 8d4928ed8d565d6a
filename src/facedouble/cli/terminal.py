"""What the commands print: progress and errors on stderr, results on stdout."""

import contextlib
import json
import logging
import sys
import time
from collections.abc import Iterator
from typing import Any

from facedouble.aliases import Progress
from facedouble.summaries import plain

_LOG_EVERY = 10.0  # seconds between lines of progress when stderr is not a terminal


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
def progress() -> Iterator[Progress]:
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
