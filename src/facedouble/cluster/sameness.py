"""Checks that a node has the command's own code, settings and files."""

import hashlib
import os
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib import metadata
from pathlib import Path

import av

from facedouble.cluster.crew import Kit
from facedouble.errors import InputError, ModelError

Sights = list[tuple[Path, int, Path]]  # a file, its size, and the name by which the user knows it

_SHARED = ("FACEDOUBLE_", "OCIO")
_NODES_OWN = ("FACEDOUBLE_CACHE", "FACEDOUBLE_MODELS")  # unless the command sets them
_MOST_LOOKED_AT = 32  # files; enough to tell a shared folder from another


def version() -> str:
    """Two checkouts share a version number, so their code counts too. PyAV holds the encoders."""
    code = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))))
    return f"facedouble {metadata.version('facedouble')} ({code.hexdigest()[:8]}) with PyAV {av.__version__}"


def settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith(_SHARED)}


def adopt(folder: str, given: Mapping[str, str]) -> None:
    with suppress(OSError):  # only relative paths need it, and `look_for` names those
        os.chdir(folder)
    for name in settings().keys() - _NODES_OWN:
        del os.environ[name]
    os.environ.update(given)


@contextmanager
def sights(kit: Kit) -> Iterator[Sights]:
    """A node may have a folder of the same name on a disk of its own, so each gets a mark for the time being."""
    sample = kit.reads[:: 1 + len(kit.reads) // _MOST_LOOKED_AT]
    files = [file for path in sample for file in ([*path.glob("*")][:1] if path.is_dir() else [path])]
    found = [(file, file.stat().st_size, file) for file in files if file.is_file()]
    with ExitStack() as stack:
        for folder in dict.fromkeys(kit.writes):
            nearest = next(path for path in (folder, *folder.parents) if path.is_dir())
            with suppress(OSError):  # the work will say so, as it does on one machine
                mark = stack.enter_context(tempfile.NamedTemporaryFile(prefix=".facedouble-", dir=nearest))
                found.append((nearest / Path(mark.name).name, 0, folder))
        yield found


def look_for(expected: Sights) -> None:
    for file, size, name in expected:
        if not file.is_file() or file.stat().st_size != size:
            raise InputError(
                f"{name.absolute()}: the node {socket.gethostname()} does not see it as this machine does. "
                "Put it on a file system that all nodes share, at the same path."
            )


def check_model(name: str, here: object, at_the_command: object) -> None:
    """A run goes on without an optional model, but not with it on only some of the nodes."""
    if here != at_the_command:
        raise ModelError(
            f"The node {socket.gethostname()} and this machine differ in their {name}. "
            "Set FACEDOUBLE_MODELS to a folder that all nodes share."
        )
