"""Joins the actors of all shots into people, and numbers them."""

import numpy as np

from facedouble.box import Box
from facedouble.media import Plate
from facedouble.tracking import set_ups
from facedouble.tracking.joining import Actor
from facedouble.tracking.recogniser import Recogniser, unit
from facedouble.tracking.track import Person, numbers_in, overlap, spans

_REMEMBERED = 60  # actors; a set-up comes back within its own scene


def gather(actors: list[Actor], plate: Plate, recogniser: Recogniser | None) -> list[Person]:
    """People count in order of appearance, and from left to right among those who appear together."""
    groups = _clusters(actors, recogniser) if recogniser else _by_set_up(actors)
    for group in groups:
        group.sort(key=lambda actor: actor.tracks[0].first)
    groups.sort(key=lambda group: (group[0].tracks[0].first, float(group[0].tracks[0].meshes[0][:, 0].mean())))
    return [_person(number, group, plate) for number, group in enumerate(groups, 1)]


def _embedding(group: list[Actor]) -> np.ndarray | None:
    weighted = [a.embedding * sum(map(len, a.tracks)) ** 0.5 for a in group if a.embedding is not None]
    return unit(np.sum(weighted, axis=0)) if weighted else None


def _clusters(actors: list[Actor], recogniser: Recogniser) -> list[list[Actor]]:
    """The best-seen actors found the people, and each other one joins the likest that it never shares a frame with."""
    groups: list[list[Actor]] = []
    centres: list[np.ndarray | None] = []
    for actor in sorted(actors, key=lambda actor: -sum(float(track.trust.sum()) for track in actor.tracks)):
        likeness = np.array([np.dot(centre, actor.embedding) for centre in centres])  # type: ignore[arg-type]
        for index in np.argsort(-likeness):
            if likeness[index] > recogniser.same_person and not overlap(
                actor.tracks, [t for other in groups[index] for t in other.tracks]
            ):
                groups[index].append(actor)
                centres[index] = _embedding(groups[index])
                break
        else:
            groups.append([actor])
            centres.append(actor.embedding)
    return groups


def _by_set_up(actors: list[Actor]) -> list[list[Actor]]:
    """The surest pairs are joined first, unless that would put one person twice in a frame."""
    pairs = [
        (likeness, index, earlier)
        for index, actor in enumerate(actors)
        for earlier in range(max(index - _REMEMBERED, 0), index)
        if (likeness := set_ups.likeness(actor.set_ups, actors[earlier].set_ups)) > 0
    ]
    groups = [[index] for index in range(len(actors))]  # each actor's; those of one person are one list
    for _, index, earlier in sorted(pairs, reverse=True):
        one, other = groups[index], groups[earlier]
        if one is not other and not overlap(*([t for i in group for t in actors[i].tracks] for group in (one, other))):
            other += one
            for member in one:
                groups[member] = other
    return [[actors[i] for i in group] for index, group in enumerate(groups) if group[0] == index]


def _person(number: int, group: list[Actor], plate: Plate) -> Person:
    tracks = sorted((track for actor in group for track in actor.tracks), key=lambda track: track.first)
    box = Box.around(tracks[0].meshes[0] / [plate.pixel_aspect, 1, 1]).within(plate.width, plate.height)
    doubtful = numbers_in(span for actor in group for span in actor.doubtful)
    doubtful.difference_update(*(track.numbers for track in tracks))
    return Person(number, tracks, box, spans(doubtful), _embedding(group))
