"""`--face`: a portrait, several of one person, or `synthetic[:SEED,SEX,AGE]`."""

import functools
import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facedouble.aliases import PathLike
from facedouble.errors import InputError
from facedouble.identity.face import Face
from facedouble.identity.portraits import face_from
from facedouble.identity.prior import at_rest
from facedouble.identity.synthetic import synthetic_face
from facedouble.identity.traits import OLDEST, YOUNGEST, Traits, traits_of
from facedouble.jobs.workshop import Workshop, log
from facedouble.keyframing.editors import Editor, EditorLike, open_editor
from facedouble.media import pictures_in
from facedouble.tracking.crop import Cropper
from facedouble.tracking.recogniser import embed, unit
from facedouble.tracking.shelf import CHUNK
from facedouble.tracking.track import Person
from facedouble.tracking.unwrap import size_for

FaceLike = PathLike | Sequence[PathLike]

MOST_PORTRAITS = 100
_SHELVED = 8  # sources
_CASTS_KEPT = 2  # of a synthetic source; each plate of a batch brings people of its own
_HEAD_MARGIN = 1.6  # eye distances: some engines look at the whole head
_TWO_PEOPLE = Traits(feminine=0.8, age=30)  # one person's portraits differ by less
_SYNTHETIC = re.compile(r"synthetic(?::(.*))?", re.DOTALL)
_WISH = re.compile(r"(?P<seed>[0-9]{1,40})|(?P<sex>woman|man)|(?P<age>[0-9]{1,3})y")


class Portraits:
    def __init__(self, files: list[Path], workshop: Workshop) -> None:
        if len(files) > MOST_PORTRAITS:
            raise InputError(f"{files[0].parent}: it holds over {MOST_PORTRAITS} portraits. Keep the best few.")
        self.files = files
        self._by_size: dict[int, Face] = {}
        self._editor: tuple[EditorLike, Editor] | None = None
        self.crops, embeddings = [], []
        for file in files:
            picture, sighting = workshop.portrait(file)
            self.crops.append(
                Cropper(workshop.cover, _HEAD_MARGIN)(picture, sighting.mesh).no_finer_than(size_for(np.inf))
            )
            if workshop.recogniser:
                embeddings.append(embed(workshop.recogniser, picture, sighting.mesh))
        if workshop.recogniser and len(files) > 1:
            likeness = [embedding @ unit(np.sum(embeddings, axis=0) - embedding) for embedding in embeddings]
            if min(likeness) < workshop.recogniser.same_person - workshop.recogniser.margin:
                odd = files[int(np.argmin(likeness))]
                raise InputError(f"{odd}: it shows someone else than the other portraits do. Remove it.")
        elif len(files) > 1:
            self._warn_of_two_people()

    def _warn_of_two_people(self) -> None:
        """With no recogniser, only apparent sex and age can tell, and they are too rough a sign to refuse on."""
        for values, apart in zip(np.array([traits_of(crop) for crop in self.crops]).T, _TWO_PEOPLE, strict=True):
            if np.ptp(values) > apart:
                one, other = self.files[values.argmin()], self.files[values.argmax()]
                log.warning("%s and %s seem to show different people, whose faces would be blended.", one, other)
                return

    def faces(self, people: list[Person]) -> list[Face]:
        if (size := _finest(people)) not in self._by_size:
            self._by_size[size] = face_from(self.crops, size)
        return [self._by_size[size]] * len(people)

    def editor(self, given: EditorLike) -> Editor:
        if not self._editor or self._editor[0] is not given:
            self._editor = given, open_editor(given, self.crops)
        return self._editor[1]


class Synthetic:
    def __init__(self, seed: int, feminine: float | None = None, age: float | None = None) -> None:
        self._seed, self._traits = seed, (feminine, age)
        self.files: list[Path] = []
        self._kept = functools.lru_cache(_CASTS_KEPT)(self._made_for)

    def faces(self, people: list[Person]) -> list[Face]:
        return self._kept(tuple(people))

    def slots(self, people: Sequence[Person]) -> dict[Person, int]:
        """People who share a frame get different faces. Others may be one actor in two shots, and get the same."""
        slots: dict[Person, int] = {}
        for person in people:
            taken = {slot for other, slot in slots.items() if person.meets(other)}
            slots[person] = min(set(range(len(taken) + 1)) - taken)
        return slots

    def face(self, slot: int, people: Sequence[Person], size: int) -> Face:
        """For the people who wear a slot's face."""
        return synthetic_face((self._seed, slot), size, [shape_of(person) for person in people], *self._traits)

    def _made_for(self, people: Sequence[Person]) -> list[Face]:
        slots, size = self.slots(people), _finest(people)
        made = {slot: self.face(slot, [p for p in people if slots[p] == slot], size) for slot in set(slots.values())}
        return [made[slots[person]] for person in people]


Source = Portraits | Synthetic


def open_source(given: FaceLike, workshop: Workshop) -> Source:
    if isinstance(given, str) and (match := _SYNTHETIC.fullmatch(given)):
        return _synthetic(given, match[1] or "0")
    return Portraits(_portrait_files(given), workshop)


def _synthetic(given: str, wishes: str) -> Synthetic:
    """`wishes` is a seed, a sex and an age, each optional and in any order, such as `7,woman,45y`."""
    found: dict[str, str] = {}
    for wish in wishes.split(","):
        match = _WISH.fullmatch(wish.strip().lower())
        if not match or not match.lastgroup or match.lastgroup in found:
            raise InputError(
                f"--face {given!r}: {wish!r} is not one seed (a whole number), sex or age. "
                "Write it as in synthetic:7 or synthetic:7,woman,45y."
            )
        found[match.lastgroup] = match[match.lastgroup]
    age = float(found["age"]) if "age" in found else None
    if age is not None and not YOUNGEST <= age <= OLDEST:
        raise InputError(
            f"--face {given!r}: synthetic faces are from {YOUNGEST} to {OLDEST} years old. Choose within that."
        )
    return Synthetic(int(found.get("seed", 0)), float(found["sex"] == "woman") if "sex" in found else None, age)


class SourceShelf:
    """Keeps the latest sources, so that casting again reads only the portraits that are new or have changed."""

    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        self._opened = functools.lru_cache(_SHELVED)(lambda given, _: open_source(given, workshop))

    def __reduce__(self) -> tuple[object, ...]:
        """A worker fills its own."""
        return SourceShelf, (self._workshop,)

    def open(self, given: FaceLike) -> Source:
        if isinstance(given, str) and _SYNTHETIC.fullmatch(given):
            return self._opened(given, None)
        files = tuple(_portrait_files(given))
        stamps = tuple((file.stat().st_mtime_ns, file.stat().st_size) for file in files if file.is_file())
        return self._opened(files, stamps)


def _portrait_files(given: FaceLike) -> list[Path]:
    paths = [Path(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]
    files = [file for path in paths for file in (pictures_in(path) if path.is_dir() else [path])]
    if not files:
        raise InputError(f"{paths[0] if paths else '--face'}: it holds no pictures. Name a portrait.")
    return files


def _finest(people: Sequence[Person]) -> int:
    return size_for(max(float(track.pose.scale.max()) for person in people for track in person.tracks))


def shape_of(person: Person) -> np.ndarray:
    track = max(person.tracks, key=len)
    return at_rest(np.median(track.shapes(np.s_[:: 1 + len(track) // CHUNK]), axis=0))
