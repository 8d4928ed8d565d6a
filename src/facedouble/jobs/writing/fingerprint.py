"""Names a job by all that its pictures depend on, so that unfinished work is never taken up by another job."""

import hashlib
import os
import secrets
from collections.abc import Iterable
from pathlib import Path

import av

from facedouble.hashing import sha256_of
from facedouble.jobs.rendering.part import Part
from facedouble.media import Plate


def fingerprint(plate: Plate, settings: object, parts: list[Part], inputs: Iterable[Path]) -> str:
    """`inputs` are the files and folders besides the plate."""
    code = Path(__file__).parents[2].rglob("*")
    files = [file for path in inputs for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    files += sorted(file for file in code if "__pycache__" not in file.parts)
    contents = [(file.name, sha256_of(file)) for file in files if file.is_file()]
    casting = [(part.person.number, part.role.track.numbers, part.role.keyframes) for part in parts]
    described = (plate.digest, plate.first, settings, casting, contents, av.__version__, os.environ.get("OCIO"))
    return hashlib.sha256(repr(described).encode()).hexdigest()


def unrepeatable() -> str:
    """The fingerprint of a job that depends on something that can't be compared, such as a Python function."""
    return secrets.token_hex(32)
