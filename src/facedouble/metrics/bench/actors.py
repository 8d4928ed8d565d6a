"""Chooses a clip's actor when a benchmark is built, and finds the same one when it is run."""

from pathlib import Path

import numpy as np

from facedouble.errors import InputError
from facedouble.metrics.bench.manifest import Spot
from facedouble.metrics.subject import Choice, Subject, no_clear_face
from facedouble.surface import landmarks
from facedouble.tracking.track import Analysis, Person, Track


def most_seen(plate: Path, analysis: Analysis, frames: range) -> list[Person]:
    """The person with the most face area × time. A benchmark needs no clear lead, as it records its choice."""

    def seen(track: Track) -> float:
        return float((track.trust * np.square(track.pose.scale))[: max(frames.stop - track.first, 0)].sum())

    if not analysis.people:
        raise no_clear_face(plate)
    return [max(analysis.people, key=lambda person: sum(map(seen, person.tracks)))]


def spot_of(subject: Subject) -> Spot:
    number = list(subject.tracks)[len(subject.tracks) // 2]
    x, y, _ = subject.mesh_at(number).mean(axis=0)
    return Spot(number, round(float(x)), round(float(y)))


def person_at(spot: Spot) -> Choice:
    def choose(plate: Path, analysis: Analysis, frames: range) -> list[Person]:
        meshes = {p: t.mesh_at(spot.frame) for p in analysis.people for t in p.tracks if spot.frame in t.numbers}
        away = {
            person: np.linalg.norm(mesh[:, :2].mean(axis=0) - (spot.x, spot.y)) / landmarks.eye_distance(mesh)
            for person, mesh in meshes.items()
        }
        if not away or min(away.values()) > 1:
            raise InputError(f"{plate}: frame {spot.frame} has no face at {spot.x},{spot.y}. Run `bench build` again.")
        return [min(away, key=away.__getitem__)]

    return choose
