"""Whom to replace: `--who`, the left side of `--cast`, and the rule for when neither is given."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from facedouble.errors import InputError
from facedouble.jobs.workshop import Workshop
from facedouble.tracking.recogniser import embed
from facedouble.tracking.stillness import is_picture
from facedouble.tracking.track import Analysis, Person, describe

WhoLike = int | str | os.PathLike[str] | Sequence[int]

_LEAD = 3.0  # times the face area × time of anyone else
_NUMBERS = re.compile(r"\s*[0-9]{1,6}\s*(?:,\s*[0-9]{1,6}\s*)*,?")
_MOST_LISTED = 8
_LONGEST_PATH = 4096


@dataclass(frozen=True)
class Who:
    """Everyone, unless numbers or a picture are given."""

    numbers: tuple[int, ...] = ()
    picture: Path | None = None

    @classmethod
    def parse(cls, given: WhoLike) -> Self:
        text = os.fspath(given) if isinstance(given, str | os.PathLike) else ",".join(map(str, np.atleast_1d(given)))
        if _NUMBERS.fullmatch(text):
            return cls(numbers=tuple(int(number) for number in text.rstrip(",").split(",")))
        if text.strip().lower() == "all":
            return cls()
        if not os.path.isfile(text):  # noqa: PTH113, which unlike Path.is_file takes any text
            raise InputError(f"{text!r} is not a person's number, a picture that exists, or all. Name one of those.")
        return cls(picture=Path(text))


def split_cast(entry: str) -> tuple[Who, str]:
    """`WHO=FACE`, where either may be a path that holds an `=` itself."""
    for at in (match.start() for match in re.finditer("=", entry[:-1][:_LONGEST_PATH])):
        try:
            return Who.parse(entry[:at]), entry[at + 1 :]
        except InputError:
            continue
    raise InputError(f"--cast {entry!r}: write WHO=FACE, as in 1=her.jpg; WHO is numbers, a picture or all.")


class Chooser:
    """Reads any picture at once, so that a bad one is found before the plate is tracked."""

    def __init__(self, who: Who | None, workshop: Workshop) -> None:
        self.who, self._recogniser = who, workshop.recogniser
        if who and who.picture:
            if not self._recogniser:
                raise InputError(
                    f"{who.picture}: choosing by picture needs the recogniser, which is missing (see `facedouble "
                    "models`). Choose by the numbers that `facedouble faces` shows."
                )
            picture, sighting = workshop.portrait(who.picture)
            self._embedding = embed(self._recogniser, picture, sighting.mesh)

    def choose(self, plate: Path, analysis: Analysis, frames: range) -> list[Person]:
        present = [person for person in analysis.people if person.shows_in(frames)]
        if not present:
            where = "it" if frames == analysis.numbers else f"frames {frames[0]} to {frames[-1]}"
            raise InputError(f"{plate}: no face was found in {where}. Check that this is the right plate.")
        if self.who is None:
            return [self._lead(plate, analysis, present, frames)]
        if self.who.picture:
            if not (alike := self.alike(present)):
                raise InputError(f"{self.who.picture}: nobody in {plate} looks like this. {_advice()}")
            return alike
        for number in self.who.numbers:
            if all(person.number != number for person in present):
                where = "" if frames == analysis.numbers else f" in frames {frames[0]} to {frames[-1]}"
                raise InputError(f"{plate}: it has no person {number}{where}, only {_listed(present)}. {_advice()}")
        return [person for person in present if person.number in self.who.numbers or not self.who.numbers]

    def alike(self, people: list[Person], surely: bool = False) -> list[Person]:
        """Those in the picture, the likest first; nobody is in a frame twice, so a lookalike beside them is not one."""
        assert self._recogniser
        least = self._recogniser.same_person + surely * self._recogniser.margin / 2
        likeness = {person: float(np.dot(person.embedding, self._embedding)) for person in people}  # type: ignore[arg-type]
        chosen: list[Person] = []
        for person in sorted(people, key=lambda person: -likeness[person]):
            if likeness[person] > least and not any(map(person.meets, chosen)):
                chosen.append(person)
        return sorted(chosen, key=lambda person: person.number)

    def _lead(self, plate: Path, analysis: Analysis, people: list[Person], frames: range) -> Person:
        alive = [person for person in people if not is_picture(person, analysis)] if len(people) > 1 else people
        first, *others = sorted(alive or people, key=lambda person: -_presence(person, frames))
        starts = [start for start, _ in analysis.shots]
        shots = {
            np.searchsorted(starts, track.first, side="right")
            for person in (first, *others)
            for track in person.tracks
            if track.first < frames.stop and track.last >= frames.start
        }
        if not self._recogniser and len(shots) > 1 and others:
            raise InputError(
                f"{plate}: without a recogniser, faces in different set-ups count as different people: "
                f"{_listed(people)}. {_advice()}"
            )
        if others and _presence(first, frames) < _LEAD * _presence(others[0], frames):
            raise InputError(f"{plate}: it shows {len(people)} people: {_listed(people)}. {_advice()}")
        return first


def _presence(person: Person, frames: range) -> float:
    """Face area × time."""
    return sum(
        float(np.square(track.pose.scale[max(frames.start - track.first, 0) : max(frames.stop - track.first, 0)]).sum())
        for track in person.tracks
    )


def _listed(people: list[Person]) -> str:
    named = [f"{person.number} (frames {describe(person.frames, 2)})" for person in people[:_MOST_LISTED]]
    return ", ".join(named) + (f" and {len(people) - _MOST_LISTED} more" if len(people) > _MOST_LISTED else "")


def _advice() -> str:
    return "See who is who with `facedouble faces`, then choose with --who."
