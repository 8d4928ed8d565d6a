"""Work that outlasts a request: it runs on its own thread, and the page asks how far it has got."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from facedouble.errors import FacedoubleError

_STEADY = 1.0  # seconds of a stage, before its pace says anything

log = logging.getLogger("facedouble")


class _CancelledError(Exception):
    pass


def one_line(error: Exception) -> str:
    """What the command would print."""
    if isinstance(error, FacedoubleError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'facedouble'}: {error.strerror or error}"
    line = f"facedouble failed unexpectedly ({type(error).__name__}: {error})."
    log.error(line)
    return line


class Task:
    """`state` goes from waiting, through running, to done, failed or cancelled."""

    def __init__(self) -> None:
        self.state, self.error = "waiting", ""
        self._cancelled = threading.Event()
        self._stage, self._done, self._total = "Starting", 0, 0
        self._began, self._done_before = 0.0, 0

    def run(self, work: Callable[[], None]) -> None:
        try:
            self._check()
            self.state = "running"
            work()
            self.state = "done"
        except _CancelledError:
            self.state = "cancelled"
        except Exception as error:
            self.error, self.state = one_line(error), "failed"

    def cancel(self) -> None:
        """Running work stops at its next frame."""
        self._cancelled.set()
        if self.state == "waiting":
            self.state = "cancelled"

    def progress(self, stage: str, done: int, total: int) -> None:
        self._check()
        if stage != self._stage:
            self._began, self._done_before = time.monotonic(), done
        self._stage, self._done, self._total = stage, done, total

    def status(self) -> dict[str, Any]:
        spent, made = time.monotonic() - self._began, self._done - self._done_before
        left = spent / made * (self._total - self._done) if made > 0 and spent > _STEADY else None
        stage = "Cancelling" if self._cancelled.is_set() else self._stage
        return {"state": self.state, "stage": stage, "done": self._done, "total": self._total, "secondsLeft": left}

    def _check(self) -> None:
        if self._cancelled.is_set():
            raise _CancelledError
