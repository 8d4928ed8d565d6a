"""What an unfinished job has done so far, so that the same command can go on from there."""

import json
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

from facedouble.jobs.rendering.segments import Segment

VERSION = 1
_ASSEMBLED = "assembled"


class Journal:
    """Each entry names its job by a fingerprint, and counts for no other. Nor does one that is damaged."""

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self._folder, self._stamp = folder, {"version": VERSION, "job": fingerprint}

    @staticmethod
    def has_entries(folder: Path) -> bool:
        return any(folder.glob("*.json"))

    def segment(self, numbers: range) -> Segment | None:
        return Segment(**entry) if (entry := self._read(str(numbers[0]))) else None

    def add(self, segment: Segment) -> None:
        self._write(str(segment.first), asdict(segment))

    @property
    def assembled(self) -> list[list[str]] | None:
        """Each output's whole files, once the segments are joined and only the label is lacking."""
        return self._read(_ASSEMBLED)

    @assembled.setter
    def assembled(self, files: list[list[str]] | None) -> None:
        self._write(_ASSEMBLED, files)

    def _read(self, name: str) -> Any:
        try:
            stored = json.loads((self._folder / f"{name}.json").read_bytes())
            return stored["entry"] if stored == self._stamped(name, stored["entry"]) else None
        except (OSError, ValueError, TypeError, KeyError, RecursionError):
            return None

    def _stamped(self, name: str, entry: object) -> dict[str, object]:
        return self._stamp | {"name": name, "entry": entry, "crc": zlib.crc32(json.dumps(entry).encode())}

    def _write(self, name: str, entry: object) -> None:
        self._folder.mkdir(exist_ok=True)
        draft = self._folder / "draft"
        draft.write_text(json.dumps(self._stamped(name, entry)))
        draft.replace(self._folder / f"{name}.json")
