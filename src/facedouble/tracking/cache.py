"""Keeps analyses on disk, so that `faces` and then `swap` track a plate once.

An entry holds meshes and a few numbers a frame, and no picture. It is filed under the plate's content and the
tracking code itself, so a change to either finds nothing.
"""

import contextlib
import hashlib
import json
import os
import tempfile
import zipfile
from pathlib import Path

import numpy as np

from facedouble.box import Box
from facedouble.media import Plate
from facedouble.tracking.track import Analysis, Person, Track
from facedouble.weights import cache_dir
from facedouble.weights.store import sha256_of

MOST_BYTES = 1 << 30  # the least recently used entries go first
_CODE = ("media", "weights", "surface", "tracking")  # the packages that an analysis depends on
_ARRAYS = ("meshes", "trust", "light")


def entry_for(plate: Plate, *settings: object) -> Path:
    package = Path(__file__).parents[1]
    code = sorted(file for name in _CODE for file in (package / name).glob("*.*"))
    digest = hashlib.sha256(repr((plate.first, settings, os.environ.get("OCIO"))).encode())
    for file in (*code, *plate.files):
        digest.update(sha256_of(file).encode())
    return cache_dir() / "tracks" / f"{digest.hexdigest()[:32]}.npz"


def load(entry: Path) -> Analysis | None:
    try:
        with entry.open("rb") as file, np.load(file) as stored:
            index = json.loads(stored["index"].tobytes())
            people = [
                Person(
                    number,
                    [
                        Track(first, *(stored[f"{number}.{first}.{name}"] for name in _ARRAYS))
                        for first in person["tracks"]
                    ],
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


def store(entry: Path, analysis: Analysis) -> None:
    """A cache that can't be written costs only time, so that is no error."""
    people = [
        {"tracks": [track.first for track in person.tracks], "box": person.box, "doubtful": person.doubtful}
        for person in analysis.people
    ]
    index = json.dumps({"shots": analysis.shots, "people": people}).encode()
    arrays = {"index": np.frombuffer(index, np.uint8), "times": analysis.times}
    for person in analysis.people:
        arrays |= {f"{person.number}.{t.first}.{name}": getattr(t, name) for t in person.tracks for name in _ARRAYS}
        if person.embedding is not None:
            arrays[f"{person.number}.embedding"] = person.embedding
    with contextlib.suppress(OSError):
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # a mesh can identify someone
        with tempfile.NamedTemporaryFile(dir=entry.parent, delete=False) as file:
            np.savez(file, allow_pickle=False, **arrays)
        Path(file.name).replace(entry)
    with contextlib.suppress(OSError):
        _trim(entry.parent)


def _trim(folder: Path) -> None:
    total = 0
    for entry in sorted(folder.iterdir(), key=lambda entry: -entry.stat().st_mtime_ns):
        total += entry.stat().st_size
        if total > MOST_BYTES:
            entry.unlink(missing_ok=True)
