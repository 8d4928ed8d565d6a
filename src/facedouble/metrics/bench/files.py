"""Small chores with a benchmark's files."""

import dataclasses
import hashlib
import json
from pathlib import Path
from typing import Any

from facedouble.hashing import sha256_of
from facedouble.provenance.names import files_of


def digest_of(path: Path) -> str:
    """A file's SHA-256, or for a folder of frames, that of its files' hashes."""
    return fingerprint(*map(sha256_of, files_of(path))) if path.is_dir() else sha256_of(path)


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def write_text(path: Path, text: str) -> None:
    """Whole or not at all, so that a run can be stopped at any moment."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{fingerprint(path.name)[:16]}.partial")  # workers write side by side
    partial.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
    partial.replace(path)


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, default=dataclasses.asdict, allow_nan=False) + "\n")


def is_occupied(path: Path) -> bool:
    return path.exists() and (not path.is_dir() or any(not each.name.startswith(".") for each in path.iterdir()))
