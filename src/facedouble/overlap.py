"""Lets one stage of a pass run on its own thread, a few items ahead of the next."""

import contextlib
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


@contextlib.contextmanager
def ahead(items: Iterable[T], depth: int = 4) -> Iterator[Iterator[T]]:
    """The same items, made on another thread. Its error is raised here, and leaving the block stops it."""
    ready: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(depth)
    stop = threading.Event()

    def produce() -> None:
        try:
            for item in items:
                ready.put((item,))
                if stop.is_set():
                    return
            ready.put(None)
        except BaseException as error:
            ready.put(error)
        finally:
            if isinstance(items, Generator):
                items.close()

    def consume() -> Iterator[T]:
        while (entry := ready.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            yield entry[0]

    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    try:
        yield consume()
    finally:
        stop.set()
        while thread.is_alive():
            with contextlib.suppress(queue.Empty):
                ready.get_nowait()
            thread.join(0.002)


def in_parallel(jobs: Iterable[Callable[[], T]], workers: int) -> Iterator[T]:
    """The jobs' results in order, with up to `workers` more of them under way."""
    pending: deque[Future[T]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for job in jobs:
            pending.append(pool.submit(job))
            if len(pending) > workers:
                yield pending.popleft().result()
        pool.shutdown(wait=False)  # its threads end with the last job, whether or not the caller reads on
        while pending:
            yield pending.popleft().result()


def side_by_side(jobs: Sequence[Callable[[], T]]) -> list[T]:
    """The jobs' results, on two threads if there is more than one. More would only queue for the interpreter's lock."""
    return list(in_parallel(jobs, 2)) if len(jobs) > 1 else [job() for job in jobs]
