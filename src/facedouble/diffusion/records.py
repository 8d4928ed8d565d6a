"""The small JSON files that say what a folder holds. Each is versioned, and is either whole or absent."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facedouble.errors import InputError


def write_whole(path: Path, text: str) -> None:
    """A kill at any moment leaves the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8")
    settle(partial, path)


def settle(partial: Path, path: Path) -> None:
    """Gives a finished file its name, once it is on the disk."""
    with partial.open("rb+") as file:
        os.fsync(file.fileno())
    partial.replace(path)


@dataclass(frozen=True)
class Format:
    name: str
    file_name: str
    version: int
    command: str  # the one that makes such a folder

    def is_in(self, folder: Path) -> bool:
        return (folder / self.file_name).is_file()

    def write(self, folder: Path, fields: dict[str, Any]) -> None:
        record = {"format": self.name, "version": self.version} | fields
        write_whole(folder / self.file_name, json.dumps(record, indent=2) + "\n")

    def read(self, folder: Path) -> dict[str, Any]:
        if not self.is_in(folder):
            raise InputError(
                f"{folder}: not a {self.name}, as it has no {self.file_name}. Make one with {self.command}."
            )
        try:
            fields = dict(json.loads((folder / self.file_name).read_bytes()))
            name, version = fields.pop("format"), fields.pop("version")
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise self.damaged(folder / self.file_name) from error
        if not (str(name).isprintable() and isinstance(version, int)):
            raise self.damaged(folder / self.file_name)
        if (name, version) != (self.name, self.version):
            raise InputError(
                f"{folder}: it is a {name} of version {version}, and this facedouble reads a {self.name} of version "
                f"{self.version}. Upgrade facedouble, or make it again with {self.command}."
            )
        return fields

    def damaged(self, file: Path) -> InputError:
        return InputError(f"{file}: missing or damaged. Copy the {self.name} again, or remake it with {self.command}.")

    def check_free(self, folder: Path) -> None:
        """Refuses to start in a folder that holds anything else, hidden files aside."""
        if folder.is_file() or (not self.is_in(folder) and any(folder.glob("[!.]*"))):
            raise InputError(f"{folder}: it exists and is not a {self.name}. Name a new or empty folder with -o.")


def differences(kept: dict[str, Any], asked: dict[str, Any]) -> str:
    """The settings that stand in the way of resuming, for a message; empty if there are none."""
    asked = json.loads(json.dumps(asked))  # tuples become lists, as they did on the way to the disk
    return ", ".join(f"{key} {kept.get(key)}, not {value}" for key, value in asked.items() if kept.get(key) != value)


def digest(value: Any) -> str:
    """A short stand-in for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
