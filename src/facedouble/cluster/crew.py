"""What `swap`, `pairs` and `bench run` know of where their work is done."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from facedouble.errors import InputError

if TYPE_CHECKING:
    from facedouble.jobs.workshop import Workshop

Task = TypeVar("Task")
Result = TypeVar("Result")
Remade = tuple[object, Callable[[], object]]  # something that can't be pickled, and a call that makes it again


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
def open_crew(cluster: str | None, workshop: "Workshop", engines: Iterable[str] = ()) -> Iterator[Crew]:
    """`cluster` is "local" or an address. Workers get a GPU each if there are any, and one of `engines` can use it."""
    if cluster is None:
        yield Crew()
        return
    if not find_spec("ray"):
        raise InputError("--cluster needs Ray. In facedouble's source folder, run: pip install '.[cluster]'")
    from facedouble.cluster.connection import connection

    with connection(cluster) as connect:
        from facedouble.cluster.ray_crew import RayCrew

        yield RayCrew(connect, workshop, wants_gpus=any(engine != "mesh" for engine in engines))
