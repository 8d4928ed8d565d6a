"""What `swap`, `pairs` and `bench run` know of where their work is done."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol, TypeVar

from facedouble.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")
Remade = tuple[object, Callable[[], object]]  # something that can't be pickled, and a call that makes it again


class Tools(Protocol):
    """What all of a command's work uses, and each worker must have its own of."""

    def again(self) -> Callable[[], object]:
        """A call that a worker makes for its own."""


@dataclass(frozen=True)
class Kit:
    """What a piece of work needs if it is done elsewhere."""

    reads: Sequence[Path] = ()
    writes: Sequence[Path] = ()  # folders, which need not exist yet
    remade: Sequence[Remade] = ()
    tally: Callable[[], None] | None = None  # a counter that the work calls, and that must count here


class Crew:
    """This process alone."""

    remote = False

    @property
    def size(self) -> int:
        return 1

    def share(
        self, work: Callable[[Iterable[Task]], Iterator[Result]], tasks: Iterable[Task], kit: Kit
    ) -> Iterator[Result]:
        """Yields what `work` does, in any order. It may be given any of the tasks at a time, and one of them twice."""
        return work(tasks)


@contextmanager
def open_crew(cluster: str | None, tools: Tools, engines: Iterable[str] = ()) -> Iterator[Crew]:
    """`cluster` is "local" or an address. Workers get a GPU each if there are any, and one of `engines` can use it."""
    if cluster is None:
        yield Crew()
        return
    if not find_spec("ray"):
        raise InputError("--cluster needs Ray. In facedouble's source folder, run: pip install '.[cluster]'")
    from facedouble.cluster.connection import connection

    with connection(cluster) as connect:
        from facedouble.cluster.ray_crew import RayCrew

        yield RayCrew(connect, tools, wants_gpus=any(engine != "mesh" for engine in engines))
