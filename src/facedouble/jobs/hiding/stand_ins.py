"""Synthetic faces that stay with their people from plate to plate."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from facedouble.jobs.casting.sources import Synthetic, shape_of
from facedouble.jobs.hiding.stand_in_file import Secret, StandIn
from facedouble.tracking.recogniser import Recogniser
from facedouble.tracking.track import Person

_DECIMALS = 4  # that are stored


class StandIns(Synthetic):
    """It adds newcomers to the secret."""

    def __init__(self, secret: Secret, recogniser: Recogniser | None) -> None:
        super().__init__(int(secret.seed, 16), hiding=True)
        self.secret, self._recogniser = secret, recogniser
        self._kind = recogniser.name.partition(" ")[0] if recogniser else None  # the rest changes with a new copy

    def slots(self, people: Sequence[Person]) -> dict[Person, int]:
        """Asked again, even on another day, it gives the same answer for as long as nobody new is added."""
        measured = {person: self._measured(person) for person in people}
        while len(slots := self._matched(measured)) < len(people):
            # Those who never meet may be one person, and can share a stand-in in the next round.
            newcomers: list[Person] = []
            for person in people:
                if person not in slots and all(map(person.meets, newcomers)):
                    newcomers.append(person)
            self.secret.stand_ins += [measured[person] for person in newcomers]
        return slots

    def actors(self, slot: int, people: Sequence[Person]) -> list[np.ndarray]:
        return [np.array(self.secret.stand_ins[slot].shape, np.float32)]

    def _measured(self, person: Person) -> StandIn:
        shape, embedding = (
            None if array is None else array.astype(float).round(_DECIMALS).tolist()
            for array in (shape_of(person), person.embedding)
        )
        return StandIn.model_validate({"shape": shape, "recogniser": self._kind, "embedding": embedding})

    def _matched(self, measured: dict[Person, StandIn]) -> dict[Person, int]:
        """The likest pairs first. People who share a frame never share a stand-in."""
        known = self.secret.stand_ins
        shapes = np.array([stand_in.shape for stand_in in known])
        pairs = []
        for person, own in measured.items() if known else ():
            apart = np.linalg.norm((shapes - np.array(own.shape))[..., :2], axis=2).mean(axis=1)
            pairs += [(self._likeness(own, other, apart[slot]), person, slot) for slot, other in enumerate(known)]
        slots, holders = dict[Person, int](), defaultdict[int, list[Person]](list)
        for likeness, person, slot in sorted(pairs, key=lambda pair: -pair[0]):
            if likeness > -math.inf and person not in slots and not any(map(person.meets, holders[slot])):
                slots[person] = slot
                holders[slot].append(person)
        return slots

    def _likeness(self, one: StandIn, other: StandIn, apart: float) -> float:
        """A shape is too weak a sign to rule anyone out, so it only ranks those that no recogniser can compare."""
        if one == other:
            return math.inf
        ours, theirs = one.embedding or [], other.embedding or []
        if self._recogniser and (one.recogniser, len(ours)) == (other.recogniser, len(theirs)):
            above = float(np.dot(ours, theirs)) - self._recogniser.same_person
            return above if above > 0 else -math.inf
        return -apart
