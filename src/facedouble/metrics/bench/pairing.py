"""Gives each clip its faces: by likeness, by lot, or from the user's table."""

import csv
import random
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from facedouble.errors import InputError
from facedouble.metrics.bench.manifest import Difficulty
from facedouble.metrics.likeness import Gallery

POOL = 1000  # faces drawn from a larger folder, as LivingSwap draws them from FFHQ

_DELIMITERS = "\t;,"


class Pairing(NamedTuple):
    face: Path
    difficulty: Difficulty | None = None


def draw_pool(faces: list[Path], seed: int) -> list[Path]:
    return sorted(random.Random(seed).sample(faces, min(POOL, len(faces))))


def by_likeness(actor: np.ndarray, pool: Gallery) -> list[Pairing]:
    """Section I of LivingSwap's supplement: the most similar face is the easy case, and the least the hard one."""
    faces, likeness = list(pool.embeddings), np.array(list(pool.embeddings.values())) @ actor
    return [Pairing(faces[likeness.argmax()], "easy"), Pairing(faces[likeness.argmin()], "hard")]


def by_lot(clips: Iterable[str], faces: list[Path], seed: int) -> dict[str, list[Pairing]]:
    """No face is used twice until all have been. One named like a clip is taken for its actor's, and passed over."""
    lots, waiting, drawn = random.Random(seed), list[Path](), {}
    for clip in clips:
        if all(face.stem == clip for face in waiting):
            waiting += lots.sample(faces, len(faces))
        face = next((face for face in waiting if face.stem != clip), waiting[0])
        waiting.remove(face)
        drawn[clip] = [Pairing(face)]
    return drawn


def from_table(table: Path, clips: dict[str, Path], faces: list[Path]) -> dict[str, list[Pairing]]:
    """A clip and a face a line, by file name with or without the extension. A header is optional."""
    clip_names = {key: name for name, path in clips.items() for key in (path.name, name)}
    face_names = {face.stem: face for face in faces} | {face.name: face for face in faces}
    namesakes: dict[str, list[str]] = {}
    for file in faces:
        namesakes.setdefault(file.stem, []).append(file.name)
    pairs: dict[str, list[Pairing]] = {}
    for line, cells in _rows(table):
        clip, face, *more = (PureWindowsPath(cell).name for cell in [*cells, ""])  # it splits at both kinds of slash
        if clip not in clip_names and face in clip_names:
            clip, face = face, clip
        if not pairs and not Path(clip).suffix and clip not in clip_names and face not in face_names:
            continue  # a title or a header
        for name, known, kind in ((clip, clip_names, "clip"), (face, face_names, "face")):
            if name not in known:
                raise InputError(f"{table}, line {line}: no {kind} is named {name!r}. Write a clip, then a face.")
        if any(name in face_names for name in more):
            raise InputError(f"{table}, line {line}: it names two faces. Give each a line of its own.")
        if len(alike := namesakes.get(face, [])) > 1:
            raise InputError(f"{table}, line {line}: {face!r} may be {' or '.join(sorted(alike))}. Write which.")
        paired = pairs.setdefault(clip_names[clip], [])
        if (pairing := Pairing(face_names[face])) not in paired:
            paired.append(pairing)
    if not pairs:
        raise InputError(f"{table}: it lists no pairs. Write a clip, then a face, on each line.")
    return pairs


def _rows(table: Path) -> list[tuple[int, list[str]]]:
    """The filled cells of each line that has any, with its number."""
    try:
        text = table.read_text(encoding="utf-8-sig")
        delimiter = next((mark for mark in _DELIMITERS if mark in text), ",")
        rows = list(csv.reader(text.splitlines(), delimiter=delimiter, skipinitialspace=True))
    except OSError as error:
        raise InputError(f"{table}: it can't be read ({error.strerror}). Check --pairs.") from error
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"{table}: it is not a table in UTF-8. Save it as CSV UTF-8.") from error
    filled = ((line, [cell.strip() for cell in row if cell.strip()]) for line, row in enumerate(rows, 1))
    return [(line, cells) for line, cells in filled if cells]
