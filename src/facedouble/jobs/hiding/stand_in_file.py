"""The secret from which stand-ins are made, and its format. Whoever had it could try to take them off again."""

import os
import secrets
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import pydantic
from pydantic import BaseModel, Field, FiniteFloat

from facedouble.errors import InputError
from facedouble.identity.synthetic import WAYS
from facedouble.identity.traits import OLDEST, YOUNGEST
from facedouble.surface import landmarks

VERSION = 1
_MOST_BYTES = 64 << 20  # a stand-in takes 12 kB

_Point = tuple[FiniteFloat, FiniteFloat, FiniteFloat]


class StandIn(BaseModel):
    """The actor as first measured. The face is made from this, so later footage can't change it."""

    shape: Annotated[list[_Point], Field(min_length=landmarks.COUNT, max_length=landmarks.COUNT)]  # head space
    feminine: Annotated[float, Field(ge=0, le=1)]
    age: Annotated[float, Field(ge=YOUNGEST, le=OLDEST)]
    peculiarities: Annotated[list[FiniteFloat], Field(min_length=WAYS, max_length=WAYS)]
    recogniser: str | None = None
    embedding: list[FiniteFloat] | None = None


class _Header(BaseModel):
    format: Literal["facedouble stand-ins"]
    version: int


class Secret(_Header):
    seed: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
    stand_ins: list[StandIn]  # by slot


def new_secret() -> Secret:
    return Secret(format="facedouble stand-ins", version=VERSION, seed=secrets.token_hex(16), stand_ins=[])


def read_secret(file: Path) -> Secret:
    """A new one, if there is no such file yet."""
    try:
        if not os.path.lexists(file):
            tempfile.TemporaryFile(dir=file.parent).close()  # so that a bad place is found before the work
            return new_secret()
        text = file.read_bytes() if file.is_file() and file.stat().st_size <= _MOST_BYTES else b""
        if (version := _Header.model_validate_json(text).version) != VERSION:
            raise InputError(
                f"{file}: its format is version {version}, which this release can't read. Upgrade facedouble."
            )
        return Secret.model_validate_json(text)
    except OSError as error:
        raise InputError(f"{file}: can't be used ({error.strerror}). Give --stand-in another file.") from error
    except pydantic.ValidationError as error:
        raise InputError(f"{file}: not a stand-in file, or a damaged one. Give --stand-in a new name.") from error


def write_privately(file: Path, content: bytes) -> None:
    """Whole or not at all, and for its owner alone."""
    file = file.resolve()
    handle, draft = tempfile.mkstemp(dir=file.parent, prefix=".")
    try:
        with os.fdopen(handle, "wb") as opened:
            opened.write(content)
        Path(draft).replace(file)
    finally:
        Path(draft).unlink(missing_ok=True)
