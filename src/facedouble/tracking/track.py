"""What the first pass knows about a plate. No pictures: only small records for each frame."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from facedouble.box import Box
from facedouble.surface import landmarks
from facedouble.surface.atlas import atlas
from facedouble.surface.expression import Expression
from facedouble.surface.pose import Pose
from facedouble.tracking.shelf import Rows, chunks

Span = tuple[int, int]  # frame numbers, both ends included
MESH = np.dtype((np.float32, (landmarks.COUNT, 3)))


@dataclass(frozen=True, eq=False)
class Track:
    """One actor, followed through part of one shot."""

    first: int
    meshes: np.ndarray | Rows  # frames × 478 × 3, shown pixels, steadied
    trust: np.ndarray  # frames; 1 for a clear sighting, down to 0 for a frame that was only bridged
    light: np.ndarray  # frames × 12, as in `Glimpse`

    def __len__(self) -> int:
        return len(self.meshes)

    @property
    def last(self) -> int:
        return self.first + len(self) - 1

    @property
    def numbers(self) -> range:
        return range(self.first, self.last + 1)

    def mesh_at(self, number: int) -> np.ndarray:
        return self.meshes[number - self.first]

    @functools.cached_property
    def pose(self) -> Pose:
        poses = [Pose.fit(self.meshes[chunk], atlas().shape) for chunk in chunks(len(self))]
        return Pose(*(np.concatenate(parts) for parts in zip(*(vars(pose).values() for pose in poses), strict=True)))

    @functools.cached_property
    def expression(self) -> Expression:
        smile, gape, *lids, brows = self.measure(lambda shapes: Expression.of(shapes).stacked()).T
        return Expression(smile, gape, np.column_stack(lids), brows)

    def shapes(self, frames: slice) -> np.ndarray:
        """Some of the meshes, in head space."""
        pose = self.pose
        return Pose(pose.rotation[frames], pose.scale[frames], pose.origin[frames]).to_head(self.meshes[frames])

    def measure(self, of_shapes: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """A figure for each frame, without ever holding all the meshes."""
        return np.concatenate([of_shapes(self.shapes(chunk)) for chunk in chunks(len(self))])


@dataclass(frozen=True, eq=False)
class Person:
    number: int
    tracks: list[Track]
    box: Box  # the face on its first frame, in the frame's pixels
    doubtful: list[Span]  # frames on no track where the person was probably in view
    embedding: np.ndarray | None

    @property
    def frames(self) -> list[Span]:
        return spans(number for track in self.tracks for number in track.numbers)

    def shows_in(self, frames: range) -> bool:
        return any(track.first < frames.stop and track.last >= frames.start for track in self.tracks)

    def meets(self, other: "Person") -> bool:
        return overlap(self.tracks, other.tracks)


@dataclass(frozen=True)
class Analysis:
    shots: list[Span]
    people: list[Person]
    times: np.ndarray  # of each frame, in seconds from the first

    @property
    def numbers(self) -> range:
        return range(self.shots[0][0], self.shots[-1][1] + 1)

    @property
    def frames(self) -> int:
        return len(self.numbers)


def overlap(these: list[Track], those: list[Track]) -> bool:
    return any(a.first <= b.last and b.first <= a.last for a in these for b in those)


def spans(numbers: Iterable[int]) -> list[Span]:
    """Frame numbers as the fewest ranges."""
    found: list[Span] = []
    for number in sorted(set(map(int, numbers))):
        if found and found[-1][1] == number - 1:
            found[-1] = (found[-1][0], number)
        else:
            found.append((number, number))
    return found


def describe(ranges: Iterable[Span], most: int = 12) -> str:
    named = [str(first) if first == last else f"{first}-{last}" for first, last in ranges]
    return ", ".join(named[:most]) + (f" and {len(named) - most} more ranges" if len(named) > most else "")


def numbers_in(ranges: Iterable[Span]) -> set[int]:
    return {number for first, last in ranges for number in range(first, last + 1)}
