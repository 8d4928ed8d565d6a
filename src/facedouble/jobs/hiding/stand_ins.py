"""Synthetic faces that stay with their people from plate to plate."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from facedouble.identity.face import Face
from facedouble.identity.synthetic import synthetic_face
from facedouble.identity.traits import Traits, peculiarities_of, traits_of
from facedouble.jobs.casting.sources import Synthetic, shape_of
from facedouble.jobs.hiding.stand_in_file import Secret, StandIn
from facedouble.keyframing.choice import unrest
from facedouble.media import Plate
from facedouble.media.reel import Shuttle
from facedouble.tracking.cover import CoverNetwork
from facedouble.tracking.crop import Cropper
from facedouble.tracking.recogniser import Recogniser
from facedouble.tracking.track import Person

_DECIMALS = 4  # that are stored
_FRAMES_READ, _HORIZON = 4, 125  # for traits: the calmest frame in each of so many stretches of a track's start
_UNSUITED = Traits(feminine=0.6, age=25)  # a stand-in that is further than this from a person can't be theirs


Appearance = tuple[Traits, np.ndarray]  # with the peculiarities


def appearances(plate: Plate, people: Sequence[Person], cover: CoverNetwork) -> dict[Person, Appearance]:
    wanted = []
    for person in people:
        track = max(person.tracks, key=len)
        restless = unrest(track)[:_HORIZON]
        for stretch in np.array_split(np.arange(len(restless)), min(_FRAMES_READ, len(restless))):
            wanted.append((track.first + int(stretch[restless[stretch].argmin()]), track, person))
    frames, cropper, readings = Shuttle(plate), Cropper(cover), defaultdict[Person, list[np.ndarray]](list)
    for number, track, person in sorted(wanted, key=lambda entry: entry[0]):
        crop = cropper(frames.at(number), track.mesh_at(number))
        readings[person].append(np.append(traits_of(crop), peculiarities_of(crop)))
    means = {person: np.mean(readings[person], axis=0) for person in people}
    return {person: (Traits(*mean[:2]), mean[2:]) for person, mean in means.items()}


class StandIns(Synthetic):
    def __init__(self, secret: Secret, recogniser: Recogniser | None) -> None:
        super().__init__(int(secret.seed, 16))
        self.secret, self._recogniser = secret, recogniser
        self._kind = recogniser.name.partition(" ")[0] if recogniser else None  # the rest changes with a new copy
        self._slots: dict[Person, int] = {}

    def admit(self, people: dict[Person, Appearance]) -> dict[Person, int]:
        """Gives each of a plate's people a slot, and adds newcomers to the secret.

        Asked again, even on another day, it gives the same answer for as long as nobody new is added.
        """
        measured = {person: self._measured(person, *own) for person, own in people.items()}
        while len(slots := self._matched(measured)) < len(measured):
            # Those who never meet may be one person, and can share a stand-in in the next round.
            newcomers: list[Person] = []
            for person in measured:
                if person not in slots and all(map(person.meets, newcomers)):
                    newcomers.append(person)
            self.secret.stand_ins += [measured[person] for person in newcomers]
        self._slots = slots
        return slots

    def slots(self, people: Sequence[Person]) -> dict[Person, int]:
        return {person: self._slots[person] for person in people}

    def face(self, slot: int, people: Sequence[Person], size: int) -> Face:
        actor = self.secret.stand_ins[slot]
        shape = np.array(actor.shape, np.float32)
        return synthetic_face(
            (self._seed, slot), size, [shape], actor.feminine, actor.age, np.array(actor.peculiarities)
        )

    def _measured(self, person: Person, traits: Traits, peculiarities: np.ndarray) -> StandIn:
        arrays = {
            "shape": shape_of(person),
            "embedding": person.embedding,
            "peculiarities": peculiarities,
            **traits._asdict(),
        }
        rounded = {
            name: np.round(np.asarray(value, float), _DECIMALS).tolist()
            for name, value in arrays.items()
            if value is not None
        }
        return StandIn.model_validate({**rounded, "recogniser": self._kind})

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
        unsuited = abs(one.feminine - other.feminine) > _UNSUITED.feminine or abs(one.age - other.age) > _UNSUITED.age
        return -math.inf if unsuited else -apart
