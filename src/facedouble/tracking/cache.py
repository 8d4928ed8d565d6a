"""Keeps analyses on disk, so that `faces` and then `swap` track a plate once.

An entry holds meshes and a few numbers a frame, and no picture. It is filed under the plate's content and the
tracking code itself, so a change to either finds nothing.
"""

import contextlib
import hashlib
import json
import os
import secrets
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from facedouble.box import Box
from facedouble.hashing import sha256_of
from facedouble.media import Plate
from facedouble.tracking.shelf import Rows, Shelf, chunks
from facedouble.tracking.track import MESH, Analysis, Person, Track
from facedouble.weights import cache_dir

MOST_BYTES = 1 << 30  # the least recently used entries go first
_CODE = ("media", "weights", "surface", "tracking")  # the packages that an analysis depends on


def entry_for(plate: Plate, *settings: object) -> Path:
    package = Path(__file__).parents[1]
    code = sorted(file for name in _CODE for file in (package / name).glob("*.*"))
    digest = hashlib.sha256(repr((plate.digest, plate.first, settings, os.environ.get("OCIO"))).encode())
    for file in code:
        digest.update(sha256_of(file).encode())
    return cache_dir() / "tracks" / f"{digest.hexdigest()[:32]}.npz"


def load(entry: Path) -> Analysis | None:
    try:
        with entry.open("rb") as file, np.load(file) as stored:
            index = json.loads(stored["index"].tobytes())
            shelf = Shelf()
            people = [
                Person(
                    number,
                    [_track(stored, f"{number}.{first}", first, shelf) for first in person["tracks"]],
                    Box(*person["box"]),
                    [(first, last) for first, last in person["doubtful"]],
                    stored.get(f"{number}.embedding"),
                )
                for number, person in enumerate(index["people"], 1)
            ]
            analysis = Analysis([(first, last) for first, last in index["shots"]], people, stored["times"])
        entry.touch()
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None
    return analysis


def _track(stored: Mapping[str, np.ndarray], name: str, first: int, shelf: Shelf) -> Track:
    trust, meshes = stored[f"{name}.trust"], Rows(shelf, MESH)
    for chunk in chunks(len(trust)):
        meshes.extend(stored[f"{name}.meshes.{chunk.start}"])
    return Track(first, meshes, trust, stored[f"{name}.light"])


def store(entry: Path, analysis: Analysis) -> None:
    """A cache that can't be written costs only time, so that is no error."""
    people = [
        {"tracks": [track.first for track in person.tracks], "box": person.box, "doubtful": person.doubtful}
        for person in analysis.people
    ]
    index = json.dumps({"shots": analysis.shots, "people": people}).encode()
    arrays: dict[str, Any] = {"index": np.frombuffer(index, np.uint8), "times": analysis.times}
    for person in analysis.people:
        for track in person.tracks:
            name, meshes = f"{person.number}.{track.first}", track.meshes
            assert isinstance(meshes, Rows)
            arrays |= {f"{name}.trust": track.trust, f"{name}.light": track.light}
            arrays |= {f"{name}.meshes.{chunk.start}": meshes.view(chunk) for chunk in chunks(len(track))}
        if person.embedding is not None:
            arrays[f"{person.number}.embedding"] = person.embedding
    with contextlib.suppress(OSError):
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # a mesh can identify someone
        draft = entry.with_name(f"{secrets.token_hex(8)}.npz")
        try:
            np.savez(draft, allow_pickle=False, **arrays)
            draft.replace(entry)
        finally:
            draft.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        _trim(entry.parent)


def _trim(folder: Path) -> None:
    total = 0
    for entry in sorted(folder.iterdir(), key=lambda entry: -entry.stat().st_mtime_ns):
        total += entry.stat().st_size
        if total > MOST_BYTES:
            entry.unlink(missing_ok=True)
