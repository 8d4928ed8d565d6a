"""The actor whose swap is scored, and the frames of the plate that show them."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facedouble.errors import InputError
from facedouble.jobs.workshop import Workshop
from facedouble.media import Frame, Plate, open_plate
from facedouble.metrics.protocols import Protocol, spread
from facedouble.tracking.mesh_network import window_around
from facedouble.tracking.recogniser import unit
from facedouble.tracking.track import Analysis, Person, Track
from facedouble.tracking.window import Window

LEAST_TRUST = 0.5  # below it the plate's own mesh is a guess, and there is nothing to hold a swap to

Choice = Callable[[Path, Analysis, range], list[Person]]  # as `Chooser.choose`


@dataclass(frozen=True)
class Subject:
    plate: Plate
    people: list[Person]  # one actor; without a recogniser, they have a number in each shot
    span: range  # the frames that a result must hold
    is_whole: bool  # whether those are all of the plate's
    tracks: dict[int, Track]  # by the numbers of the frames to score, in order

    @property
    def embedding(self) -> np.ndarray | None:
        known = [person.embedding for person in self.people if person.embedding is not None]
        return unit(np.sum(known, axis=0)) if known else None

    def mesh_at(self, number: int) -> np.ndarray:
        return self.tracks[number].mesh_at(number)

    def window_at(self, number: int) -> Window:
        return window_around(self.mesh_at(number))

    def continues(self, number: int) -> bool:
        """Whether the frame before is scored too, with no cut between."""
        return self.tracks.get(number - 1) is self.tracks[number]

    def frames_of(self, footage: Plate, last: int | None = None) -> Iterator[tuple[int, Frame]]:
        """The plate or a swap of it, under the plate's frame numbers."""
        count = None if last is None else last - self.span[0] + 1
        return enumerate(itertools.islice(footage.frames(), count), self.span[0])

    def cut_outs(self, footage: Plate, windows: dict[int, Window], size: int) -> dict[int, np.ndarray]:
        """These windows on the plate or a swap of it, by frame number: uint8 RGB, size × size."""
        frames = self.frames_of(footage, max(windows)) if windows else ()
        return {number: windows[number].cut(frame, size) for number, frame in frames if number in windows}


def find_subject(
    path: Path, choose: Choice, protocol: Protocol, workshop: Workshop, colorspace: str | None = None
) -> Subject:
    plate = open_plate(path, colorspace)
    analysis = workshop.analyse(plate, colorspace)
    span = analysis.numbers[: protocol.opening]
    people = choose(path, analysis, span)
    for one, other in itertools.combinations(people, 2):
        if one.meets(other):
            raise InputError(
                f"{path}: people {one.number} and {other.number} share frames, so they are not one actor. "
                "Score them one at a time with --who."
            )
    clear = {
        number: track
        for person in people
        for track in person.tracks
        for number, trust in zip(track.numbers, track.trust, strict=True)
        if trust >= LEAST_TRUST and number in span
    }
    if not clear:
        raise no_clear_face(path)
    numbers = spread(sorted(clear), protocol.samples or len(clear))
    return Subject(plate, people, span, protocol.opening is None, {number: clear[number] for number in numbers})


def no_clear_face(path: Path) -> InputError:
    return InputError(f"{path}: no face in it is clear enough to measure. Use a clip that shows one.")
