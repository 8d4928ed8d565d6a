"""Hands tasks to workers on Ray as they come free, and a lost worker's task to another."""

import functools
import itertools
import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError, RayTaskError

from facedouble.cluster import sameness
from facedouble.cluster.crew import Crew, Kit, Remade, Result, Task, Tools
from facedouble.cluster.parcels import pack, unpack
from facedouble.cluster.worker import Job, Worker, own_tally
from facedouble.errors import FacedoubleError, InputError
from facedouble.tracking.shelf import Shelf

MOST_TRIES = 3  # a task that has cost so many workers would cost the rest
_POLL = 0.2  # seconds; Ray lets Ctrl-C through only between waits
_PATIENCE = 30.0  # seconds without any worker before the user is told

log = logging.getLogger("facedouble")


class _Try(NamedTuple):
    task: object
    number: int = 1


class RayCrew(Crew):
    """Workers are actors, hired when there is a task for them, so that each keeps one core or GPU and its models."""

    remote = True

    def __init__(self, connect: Callable[[], None], tools: Tools, wants_gpus: bool) -> None:
        self._connect, self._tools, self._wants_gpus = connect, tools, wants_gpus
        self._version, self._jobs, self._false_starts = sameness.version(), itertools.count(), 0
        self._starting: dict[Any, Any] = {}  # workers, by the greeting that each is yet to answer
        self._idle: list[Any] = []
        self._busy: dict[Any, tuple[Any, _Try]] = {}  # by the result to come

    @functools.cached_property
    def _resource(self) -> str:
        self._connect()
        return "GPU" if self._wants_gpus and ray.cluster_resources().get("GPU") else "CPU"

    @property
    def size(self) -> int:
        resource = self._resource
        return max(1, int(ray.cluster_resources().get(resource, 0)))

    def share(
        self, work: Callable[[Iterable[Task]], Iterator[Result]], tasks: Iterable[Task], kit: Kit
    ) -> Iterator[Result]:
        tries = map(_Try, tasks)
        if not (waiting := deque(itertools.islice(tries, 1))):
            return
        parcel, shelf = pack(work, self._remade(kit)), Shelf()
        self._connect()
        with sameness.sights(kit) as sights:
            job = ray.put(Job(next(self._jobs), sights, parcel))
            del parcel
            try:
                for results, echo in self._replies(job, tries, waiting):
                    for line in echo.lines:
                        log.log(*line)
                    for _ in range(echo.tallied):
                        kit.tally()  # type: ignore[misc]
                    yield from unpack(results, shelf)
            finally:
                self._stop_the_busy()

    def _remade(self, kit: Kit) -> Iterator[Remade]:
        yield from kit.remade
        yield self._tools, self._tools.again()
        if kit.tally:
            yield kit.tally, own_tally

    def _replies(self, job: Any, tries: Iterator[_Try], waiting: deque[_Try]) -> Iterator[Any]:
        overdue = time.monotonic() + _PATIENCE
        while True:
            room = max(0, self.size - len(self._busy))
            waiting.extend(itertools.islice(tries, max(0, room - len(waiting))))
            if not waiting and not self._busy:
                return
            while waiting and self._idle:
                worker, attempt = self._idle.pop(), waiting.popleft()
                self._busy[worker.run.remote(job, attempt.task)] = worker, attempt
                room, overdue = room - 1, float("inf")
            for _ in range(min(len(waiting), room) - len(self._starting)):
                self._hire()
            if time.monotonic() > overdue:
                log.warning("Waiting for a free %s on the cluster.", self._resource)
                overdue = float("inf")
            for answer in ray.wait([*self._starting, *self._busy], timeout=_POLL)[0]:
                if answer in self._starting:
                    self._admit(answer)
                elif reply := self._reply(answer, waiting):
                    yield reply

    def _hire(self) -> None:
        actor: Any = ray.remote(num_cpus=1, num_gpus=int(self._resource == "GPU"), scheduling_strategy="SPREAD")(Worker)
        self._greet(actor.remote())

    def _greet(self, worker: Any) -> None:
        self._starting[worker.greet.remote(os.getcwd(), sameness.settings())] = worker  # noqa: PTH109

    def _admit(self, answer: Any) -> None:
        worker = self._starting.pop(answer)
        try:
            node, version = ray.get(answer)
        except RayError as error:
            self._false_starts += 1
            if isinstance(error, RayTaskError) or self._false_starts > MOST_TRIES * self.size:
                cause = str(error).strip().splitlines()[-1]
                raise InputError(f"A worker can't start ({cause}). Install {self._version} on every node.") from error
            return
        if version != self._version:
            raise InputError(f"The node {node} has {version}, and this machine {self._version}. Install the same.")
        self._false_starts = 0
        self._idle.append(worker)

    def _reply(self, answer: Any, waiting: deque[_Try]) -> Any:
        """None if the worker is lost."""
        worker, attempt = self._busy.pop(answer)
        try:
            reply = ray.get(answer)
        except RayTaskError as error:
            self._idle.append(worker)
            raise error.cause from error
        except RayError as error:
            if attempt.number == MOST_TRIES:
                raise FacedoubleError(
                    f"{MOST_TRIES} workers were lost on one part, perhaps for lack of memory. "
                    "Run the same command again, on nodes with more memory for each core."
                ) from error
            log.warning("A worker was lost, and another takes over its part.")
            ray.kill(worker)
            waiting.appendleft(_Try(attempt.task, attempt.number + 1))
            while self._idle:  # they may have gone with the same node
                self._greet(self._idle.pop())
            return None
        self._idle.append(worker)
        return reply

    def _stop_the_busy(self) -> None:
        """Before the caller clears away the folder that they write in."""
        busy, self._busy = self._busy, {}
        for worker, _ in busy.values():
            ray.kill(worker)
        if busy:
            ray.wait(list(busy), num_returns=len(busy), timeout=0.5)
