"""Joins the runs of one shot into actors, and bridges the frames where a face was blurred, dark or covered."""

import itertools
from dataclasses import dataclass

import numpy as np

from facedouble.surface import landmarks
from facedouble.tracking.flow import Step
from facedouble.tracking.follower import Run
from facedouble.tracking.glimpse import Glimpse
from facedouble.tracking.recogniser import Recogniser, unit
from facedouble.tracking.set_ups import SetUp
from facedouble.tracking.shelf import Rows, Shelf, chunks
from facedouble.tracking.steady import steady
from facedouble.tracking.track import MESH, Span, Track

_BRIDGED_SECONDS = 1.0  # the longest gap over which a guessed mesh is worth drawing
_REMEMBERED_SECONDS = 4.0  # the longest gap after which a face in the expected place is taken for the same one
# Between patterns. Two people in different scenes score up to 0.7, and one person's best pair of frames over 0.8.
_LOOKS_POSSIBLE = 0.5  # enough for a face that was just here
_LOOKS_ALIKE = 0.72  # enough for a face in the expected place
_LOOKS_THE_SAME = 0.9  # enough wherever it is
_LEAST_SIGHTINGS = 2  # an actor seen on fewer frames is a false detection, unless the shot is as short
_SET_UPS_KEPT = 5
_LEAVING_FRAMES = 24  # a face is carried out of the frame for at most so long


@dataclass(frozen=True)
class Stage:
    """The shot that the runs belong to."""

    shot: Span
    width: float  # shown pixels
    height: float
    rate: float
    shelf: Shelf  # for the meshes of its tracks


@dataclass(frozen=True)
class Actor:
    tracks: list[Track]
    doubtful: list[Span]
    embedding: np.ndarray | None
    set_ups: list[SetUp]


def join(runs: list[Run], stage: Stage, recogniser: Recogniser | None) -> list[Actor]:
    chains: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.first):
        fits = [_fit(chain, run, stage, recogniser) for chain in chains]
        if fits and max(fits) > 0:
            chains[int(np.argmax(fits))].append(run)
        else:
            chains.append([run])
    least = min(_LEAST_SIGHTINGS, stage.shot[1] - stage.shot[0] + 1)
    real = (chain for chain in chains if any(run.credible for run in chain))
    return [_actor(chain, stage) for chain in real if sum(len(run.glimpses) for run in chain) >= least]


def _embedding(runs: list[Run]) -> np.ndarray | None:
    embeddings = [embedding for run in runs for embedding in run.embeddings]
    return unit(np.sum(embeddings, axis=0)) if embeddings else None


def _fit(chain: list[Run], run: Run, stage: Stage, recogniser: Recogniser | None) -> float:
    """Above 0 if the run carries on the chain, and the higher the surer."""
    gap = run.first - chain[-1].last
    if gap < 1:
        return 0.0
    patterns = np.stack([pattern for earlier in chain[-4:] for pattern in earlier.patterns])
    likeness = float((patterns @ np.stack(run.patterns).T).max())
    expected = gap <= _REMEMBERED_SECONDS * stage.rate and _miss(chain[-1], run) < 1
    # A face that was lost in trouble may come back changed by it; one that changed from frame to frame is suspect.
    troubled = gap > 1 or min(*chain[-1].glimpses[-3:]["trust"], *run.glimpses[:3]["trust"]) < 0.9
    brief = troubled and gap <= _BRIDGED_SECONDS * stage.rate
    fit = likeness - (_LOOKS_THE_SAME if not expected else _LOOKS_POSSIBLE if brief else _LOOKS_ALIKE)
    if expected and gap <= 3 and min(len(run.glimpses), sum(len(earlier.glimpses) for earlier in chain)) < 6:
        return max(fit, 0.01)  # a few blurred or half-covered frames are like nobody
    if recogniser:
        same = float(np.dot(_embedding(chain), _embedding([run]))) - recogniser.same_person  # type: ignore[arg-type]
        if same > 0:
            return same + 1 + expected
        # A short run may have shown the recogniser only a covered face.
        if same < -recogniser.margin and min(len(run.embeddings), len(chain[-1].embeddings)) > 2:
            return 0.0
    return fit + expected if fit > 0 else 0.0


def _speed(meshes: np.ndarray) -> np.ndarray:
    """Pixels a frame, over these consecutive meshes."""
    return (meshes[-1] - meshes[0]).mean(axis=0) * [1, 1, 0] / max(len(meshes) - 1, 1)


def _miss(before: Run, after: Run) -> float:
    """How far from where it was heading a face turns up again; under 1 is near enough."""
    leaving, coming, gap = before.glimpses[-8:]["mesh"], after.glimpses[:8]["mesh"], after.first - before.last
    sizes = float(landmarks.eye_distance(leaving[-1])), float(landmarks.eye_distance(coming[0]))
    moved = (coming[0] - leaving[-1]).mean(axis=0) * [1, 1, 0]
    off = min(float(np.linalg.norm(moved - speed * gap)) for speed in (0, _speed(leaving), _speed(coming)))
    return max(off / max(sizes) / min(1.5 + 0.05 * gap, 3), abs(np.log(sizes[0] / sizes[1])) / 0.5)


def _actor(chain: list[Run], stage: Stage) -> Actor:
    groups = [[chain[0]]]
    for run in chain[1:]:
        before = groups[-1][-1]
        if run.first - before.last <= _BRIDGED_SECONDS * stage.rate and _miss(before, run) < 1:
            groups[-1].append(run)
        else:
            groups.append([run])
    tracks: list[Track] = []
    for group, following in zip(groups, [*groups[1:], None], strict=True):
        room = (
            tracks[-1].last + 1 if tracks else stage.shot[0],
            following[0].first - 1 if following else stage.shot[1],
        )
        tracks.append(_carried_out(_bridged(group, stage.shelf), room, stage))
    set_ups = [set_up for run in chain for set_up in run.set_ups]
    spread = np.unique(np.linspace(0, len(set_ups) - 1, _SET_UPS_KEPT).round().astype(int))
    return Actor(tracks, _doubtful(tracks, stage), _embedding(chain), [set_ups[index] for index in spread])


def _bridged(runs: list[Run], shelf: Shelf) -> Track:
    glimpses, steps = runs[0].glimpses, runs[0].steps
    for before, run in itertools.pairwise(runs):
        gap = run.first - before.last
        glimpses += glimpses.like([Glimpse(*glimpses[-1])._replace(trust=0.0)] * (gap - 1)) + run.glimpses
        steps += steps.like([Step.unknown()] * gap) + run.steps
    trust, light = (
        np.concatenate([glimpses[chunk][name].copy() for chunk in chunks(len(glimpses))]) for name in ("trust", "light")
    )
    trust = np.minimum(trust / max(float(np.percentile(trust[trust > 0], 80)), 0.2), 1)  # some faces are never whole
    meshes = Rows(shelf, MESH)
    for steadied in steady(glimpses, steps, trust):
        meshes.extend(steadied)
    return Track(runs[0].first, meshes, trust, light)


def _inside(mesh: np.ndarray, stage: Stage) -> float:
    """The share of the face that is in the frame."""
    x, y = mesh[:, 0], mesh[:, 1]
    return float(((x > 0) & (x < stage.width) & (y > 0) & (y < stage.height)).mean())


def _carried_out(track: Track, room: Span, stage: Stage) -> Track:
    """Goes on past both ends at the face's own speed, for as long as a face that is leaving the frame shows."""
    extra = []
    for end, frames in ((track.meshes[:6][::-1], track.first - room[0]), (track.meshes[-6:], room[1] - track.last)):
        steps = np.arange(1, min(frames, _LEAVING_FRAMES) + 1)[:, None, None]
        path = (end[-1] + steps * _speed(end)).astype(np.float32)
        shares = np.array([_inside(mesh, stage) for mesh in path])
        leaving = len(path) and _inside(end[-1], stage) < 1 and shares[-1] < _inside(end[-1], stage) - 0.02
        extra.append(path[shares > 0] if leaving else path[: frames if frames <= 3 else 0])
    lengths, meshes = (len(extra[0]), len(extra[1])), track.meshes
    assert isinstance(meshes, Rows)
    return Track(
        track.first - lengths[0],
        meshes.like(extra[0][::-1]) + meshes + meshes.like(extra[1]),
        np.pad(track.trust, lengths),
        np.pad(track.light, (lengths, (0, 0)), mode="edge"),
    )


def _doubtful(tracks: list[Track], stage: Stage) -> list[Span]:
    """Faces don't vanish: one that was lost without leaving the frame is probably there until the shot ends."""
    found = []
    for before, after in zip([None, *tracks], [*tracks, None], strict=True):
        first, last = before.last + 1 if before else stage.shot[0], after.first - 1 if after else stage.shot[1]
        ends = ([before.meshes[-1]] if before else []) + ([after.meshes[0]] if after else [])
        if first <= last and any(_inside(mesh, stage) > 0.15 for mesh in ends):
            found.append((first, last))
    return found
