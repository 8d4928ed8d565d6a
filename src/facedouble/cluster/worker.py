"""One process of a cluster. It lives for one command, and keeps its models and its work from task to task."""

import logging
import socket
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from facedouble.cluster import sameness
from facedouble.cluster.parcels import Parcel, pack, unpack
from facedouble.threads import one_thread_a_stage
from facedouble.tracking.shelf import Shelf


class Job(NamedTuple):
    number: int
    sights: sameness.Sights
    work: Parcel


@dataclass
class Echo:
    """What a task said and counted, for the command to repeat."""

    lines: list[tuple[int, str]] = field(default_factory=list)
    tallied: int = 0


class _Listener(logging.Handler):
    echo = Echo()

    def emit(self, record: logging.LogRecord) -> None:
        self.echo.lines.append((record.levelno, record.getMessage()))

    def tally(self) -> None:
        self.echo.tallied += 1


_listener = _Listener()


def own_tally() -> Callable[[], None]:
    return _listener.tally


class Worker:
    def __init__(self) -> None:
        self._job: int | None = None
        self._work: Callable[[list[Any]], Iterator[Any]]
        log = logging.getLogger("facedouble")
        log.handlers, log.level = [_listener], logging.INFO

    def greet(self, folder: str, settings: Mapping[str, str]) -> tuple[str, str]:
        """Takes and returns only plain types, which any version can read."""
        sameness.adopt(folder, settings)
        return socket.gethostname(), sameness.version()

    def run(self, job: Job, task: object) -> tuple[Parcel, Echo]:
        _listener.echo = Echo()
        with one_thread_a_stage():
            if job.number != self._job:
                sameness.look_for(job.sights)
                self._work, self._job = unpack(job.work, Shelf()), job.number
            return pack(list(self._work([task]))), _listener.echo
