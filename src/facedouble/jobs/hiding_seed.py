"""The seed of the faces that `hide` puts in. Whoever knew it could try to take them off again."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from facedouble.weights import cache_dir

_BYTES = 16


@contextmanager
def hiding_seed(plate: Path, output: Path | None) -> Iterator[int]:
    """It lasts until the job is done, for a stopped one to go on with, and never lies beside the output."""
    job = repr([os.path.realpath(path) for path in (plate, output) if path])
    file, seed = cache_dir() / "unfinished" / hashlib.sha256(job.encode()).hexdigest()[:32], secrets.token_bytes(_BYTES)
    with suppress(OSError):  # without it, a stopped job only starts again
        if file.is_file() and file.stat().st_size == _BYTES:
            seed = file.read_bytes()
        else:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.write_bytes(seed)
    yield int.from_bytes(seed)
    with suppress(OSError):
        file.unlink()
