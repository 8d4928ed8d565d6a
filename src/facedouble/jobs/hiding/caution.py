"""Whom to hide: those who were chosen, and whoever may be one of them under another number."""

from pathlib import Path

import numpy as np

from facedouble.errors import InputError
from facedouble.jobs.casting.choosing import Chooser, Who
from facedouble.jobs.workshop import Workshop
from facedouble.tracking.track import Analysis, Person

_LEAST_SHARED = 20  # frames on which two faces are both clear, for their movements to be compared
_LEAST_MOVEMENT = 0.012  # eye distances, RMS; the mesh of a face at rest jitters by less
_IN_STEP = 0.5  # the correlation of two faces' expressions, from which they may be one face


class Selection:
    """Reads any picture at once, so that a bad one is found before the plate is tracked."""

    def __init__(self, who: Who, spare: Who | None, workshop: Workshop) -> None:
        self._who = None if who == Who() else Chooser(who, workshop)
        self._spare, self._recogniser = spare and Chooser(spare, workshop), workshop.recogniser
        self.files = [given.picture for given in (who, spare) if given and given.picture]

    def hidden(self, plate: Path, analysis: Analysis) -> tuple[list[Person], list[str]]:
        """With the summary's notes on those whom the user may not expect among them."""
        spared = self._spared(plate, analysis)
        notes = ["Nobody was spared, as nobody surely looks like that picture."] if self._spare and not spared else []
        others = [person for person in analysis.people if person not in spared]
        if not self._who:
            return others, notes
        chosen = self._who.choose(plate, analysis, analysis.numbers)
        if both := [person.number for person in chosen if person in spared]:
            raise InputError(f"{plate}: --who and --spare both name person {both[0]}. Leave them out of one.")
        hidden = []
        for person in others:
            doubt = None if person in chosen else next(filter(None, (self._doubt(person, c) for c in chosen)), None)
            if doubt:
                notes.append(
                    f"Person {person.number} is hidden out of caution: {doubt}. --spare would leave them alone."
                )
            if doubt or person in chosen:
                hidden.append(person)
        return hidden, notes

    def _spared(self, plate: Path, analysis: Analysis) -> list[Person]:
        if self._spare and self._spare.who and self._spare.who.picture:
            return self._spare.alike(analysis.people, surely=True)
        return self._spare.choose(plate, analysis, analysis.numbers) if self._spare else []

    def _doubt(self, person: Person, chosen: Person) -> str | None:
        """Why the one may be the other, unless they are surely two."""
        meets, name = person.meets(chosen), f"person {chosen.number}"
        in_step = _in_step(person, chosen) if meets else None
        if self._recogniser:
            above = float(np.dot(person.embedding, chosen.embedding)) - self._recogniser.same_person  # type: ignore[arg-type]
            if above < -self._recogniser.margin or (meets and above < 0 and not in_step):
                return None
            return f"the recogniser finds them like {name}" + (", whose reflection they may be" if meets else "")
        if not meets:
            return f"they are never seen beside {name}, and there is no recogniser to tell them apart"
        if in_step is None:
            return f"they may be a reflection of {name}, and there is too little movement to tell"
        return f"their face moves with that of {name}, as a reflection would" if in_step else None


def _in_step(one: Person, other: Person) -> bool | None:
    """Whether mouths, lids and brows move together, which shows from any angle. None if that can't be told."""
    first, second = _expressions(one), _expressions(other)
    if len(shared := sorted(first.keys() & second.keys())) < _LEAST_SHARED:
        return None
    moves = np.array([[own[number] for number in shared] for own in (first, second)])
    moves -= moves.mean(axis=1, keepdims=True)
    spreads = np.sqrt(np.square(moves).sum(axis=2).mean(axis=1))
    if spreads.max() < _LEAST_MOVEMENT:
        return None
    return bool((moves[0] * moves[1]).sum(axis=1).mean() > _IN_STEP * spreads.prod())


def _expressions(person: Person) -> dict[int, np.ndarray]:
    """On each clear frame, with the two lids as one, since a mirror exchanges them."""
    found: dict[int, np.ndarray] = {}
    for track in person.tracks:
        smile, gape, lids, brows = track.expression
        values = np.column_stack([smile, gape, lids.mean(axis=1), brows])
        found |= {track.first + int(index): values[index] for index in np.flatnonzero(track.trust > 0.5)}
    return found
