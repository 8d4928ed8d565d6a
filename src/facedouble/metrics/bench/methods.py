"""What a benchmark compares: our engines, and folders of results that other tools made."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import facedouble
from facedouble.aliases import PathLike, Progress
from facedouble.engines import open_engine
from facedouble.errors import InputError
from facedouble.metrics.bench.manifest import is_plain, repeated
from facedouble.metrics.folders import check_folder
from facedouble.metrics.subject import Subject
from facedouble.tracking.recogniser import Recogniser

_ENGINE = re.compile(r"(?P<engine>\w+)(?:@(?P<interval>[1-9][0-9]{0,5}))?(?:=(?P<checkpoint>.+))?", re.DOTALL)


@dataclass(frozen=True)
class EngineMethod:
    engine: str
    interval: int | None  # between keyframes; None leaves them to the rule
    checkpoint: Path | None

    @property
    def name(self) -> str:
        interval = f"@{self.interval}" if self.interval else ""
        return self.engine + interval + (f"={self.checkpoint.resolve().name}" if self.checkpoint else "")

    @property
    def state(self) -> list[tuple[str, int, int]]:
        """Changes when the checkpoint does, without reading gigabytes."""
        files = sorted([self.checkpoint, *self.checkpoint.rglob("*")]) if self.checkpoint else []
        return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]

    def swap(
        self, subject: Subject, face: Path, stem: Path, recogniser: Recogniser | None, progress: Progress | None
    ) -> Path:
        """Writes the result at `stem`, in the plate's own format."""
        plate = subject.plate
        suffix = plate.default_output().suffix if plate.kind == "video" else ".swapped"
        return facedouble.swap(
            plate.path,
            face,
            stem.with_name(stem.name + suffix),
            who=[person.number for person in subject.people],
            engine=self.engine,
            checkpoint=self.checkpoint,
            keyframe_interval=self.interval,
            end=None if subject.is_whole else subject.span[-1],
            overwrite=True,
            recogniser=recogniser,
            progress=progress,
        ).output


@dataclass(frozen=True)
class FolderMethod:
    name: str
    folder: Path


Method = EngineMethod | FolderMethod


def methods_of(engines: str | Sequence[str], folders: PathLike | Sequence[PathLike]) -> list[Method]:
    engines = [engines] if isinstance(engines, str) else engines
    folders = [folders] if isinstance(folders, str | os.PathLike) else folders
    methods: list[Method] = [*map(_engine, engines or ([] if folders else ["mesh"])), *map(_folder, folders)]
    for method in methods:
        if not is_plain(method.name):
            raise InputError(f"{method.name!r} can't name a method. Use a plain name, as in --results NAME=FOLDER.")
    if name := repeated([method.name for method in methods]):
        raise InputError(f"{name!r} names two methods. Give each once, and name folders as in --results NAME=FOLDER.")
    return methods


def _engine(given: str) -> EngineMethod:
    if not (match := _ENGINE.fullmatch(given)):
        raise InputError(f"--engine {given!r}: write NAME[@KEYFRAME_INTERVAL][=CHECKPOINT], as in mesh or mesh@80.")
    checkpoint = Path(match["checkpoint"]) if match["checkpoint"] else None
    open_engine(match["engine"], checkpoint)  # a wrong name is found now, not once for every case
    return EngineMethod(match["engine"], int(match["interval"] or 0) or None, checkpoint)


def _folder(given: PathLike) -> FolderMethod:
    name, _, folder = os.fspath(given).partition("=")
    if not folder or Path(given).is_dir():
        name, folder = Path(given).resolve().name, os.fspath(given)
    check_folder(Path(folder))
    return FolderMethod(name, Path(folder))
