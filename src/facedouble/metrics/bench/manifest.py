"""A benchmark's table of contents. Its paths are relative to its own folder, which can be moved or shared whole."""

import dataclasses
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, FiniteFloat, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError

from facedouble.errors import InputError
from facedouble.metrics.protocols import PROTOCOLS

FILE_NAME = "manifest.json"
FORMAT = 1

_PLAIN_NAME = re.compile(r"(?!\.)[^/\\\x00-\x1f\ud800-\udfff]+")

Difficulty = Literal["easy", "hard"]


def is_plain(name: str) -> bool:
    """Whether it names one visible file, wherever the benchmark goes."""
    return bool(_PLAIN_NAME.fullmatch(name))


def _name(name: str) -> str:
    if not is_plain(name):
        raise ValueError(f"{name!r} can't be a file's name")
    return name


def _path(path: str) -> str:
    if not all(map(is_plain, path.split("/"))) or re.match(r"\w:", path):
        raise ValueError(f"{path!r} is not a path inside the benchmark, with / between its parts")
    return path


Name = Annotated[str, AfterValidator(_name)]
InnerPath = Annotated[str, AfterValidator(_path)]


@dataclass(frozen=True)
class Spot:
    """Where the actor's face is on one frame. People's numbers would change with the recogniser."""

    frame: NonNegativeInt
    x: int
    y: int


@dataclass(frozen=True)
class Clip:
    name: Name
    path: InnerPath
    sha256: str
    frames: PositiveInt
    actor: Spot
    tags: list[str]


@dataclass(frozen=True)
class Case:
    name: Name  # a tool's result for it has this name
    clip: str
    face: InnerPath
    difficulty: Difficulty | None = None
    similarity: FiniteFloat | None = None  # between the actor and the face


@dataclass(frozen=True)
class Manifest:
    format: int
    protocol: str
    seed: int
    recogniser: str | None
    clips: list[Clip]
    cases: list[Case]
    skipped: list[str]  # why each other clip or face was left out

    def as_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def read_manifest(path: Path) -> Manifest:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: it can't be read ({error.strerror}). Name what `bench build` wrote.") from error
    except (ValueError, RecursionError) as error:
        raise _invalid(path, f"it is not JSON: {error}") from error
    if isinstance(content, dict) and content.get("format", FORMAT) != FORMAT:
        raise InputError(f"{path}: its format is {content['format']!r}, not {FORMAT}. Use the version that built it.")
    try:
        manifest = TypeAdapter(Manifest).validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise _invalid(path, f"{'.'.join(map(str, first['loc'])) or 'its content'}: {first['msg']}") from error
    if fault := _fault(manifest):
        raise _invalid(path, fault)
    return manifest


def repeated(names: list[str]) -> str | None:
    """The first name that would share a file with another, on a file system that ignores case."""
    counts = Counter(name.casefold() for name in names)
    return next((name for name in names if counts[name.casefold()] > 1), None)


def _fault(manifest: Manifest) -> str | None:
    clips = [clip.name for clip in manifest.clips]
    if manifest.protocol not in PROTOCOLS:
        return f"there is no protocol {manifest.protocol!r}"
    if name := repeated(clips) or repeated([case.name for case in manifest.cases]):
        return f"the name {name!r} is used twice"
    if unknown := {case.clip for case in manifest.cases}.difference(clips):
        return f"no clip is named {min(unknown)!r}"
    return None if manifest.cases else "it has no cases"


def _invalid(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: not a benchmark's manifest ({cause}). Correct it, or run `bench build` again.")
