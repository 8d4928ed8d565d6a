"""One pass over a plate and its swap, which gives every metric's value on every frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from facedouble.errors import InputError
from facedouble.jobs.workshop import Workshop
from facedouble.media import Frame, Plate
from facedouble.metrics import catalogue as metrics
from facedouble.metrics import geometry
from facedouble.metrics.appearance import Edit, Light, flicker, light_error
from facedouble.metrics.catalogue import Metric
from facedouble.metrics.geometry import Head
from facedouble.metrics.likeness import Likeness
from facedouble.metrics.protocols import spread
from facedouble.metrics.subject import Subject, no_clear_face
from facedouble.overlap import ahead
from facedouble.surface.expression import Expression
from facedouble.tracking.crop import Cropper
from facedouble.tracking.detector import same_face
from facedouble.tracking.finder import Finder
from facedouble.tracking.mesh_network import window_around
from facedouble.tracking.recogniser import embed

# A recogniser costs more than all the rest together, so it sees two consecutive frames a second, and of a short
# clip as many pairs as the papers take frames.
LEAST_IDENTITY_SAMPLES = 10
# Log-odds of a face. A swap's is lost below 0, so one that is only just found on the plate would be lost by chance.
_CLEAR_PRESENCE = 4.0


@dataclass(frozen=True)
class Reading:
    """One frame's values. A metric of change is filed under the later of its two frames."""

    number: int
    lost: bool
    values: dict[Metric, float]


@dataclass(frozen=True)
class _Sight:
    number: int
    plate: Frame
    swapped: Frame
    actor: np.ndarray  # the meshes are raw: smoothing would hide a swap's jitter
    face: np.ndarray | None  # None if it is lost


@dataclass(frozen=True)
class _Memory:
    """What the metrics of change need of the frame before."""

    number: int
    edit: Edit
    embedding: np.ndarray | None
    opens_pair: bool


def measure(subject: Subject, swapped: Plate, likeness: Likeness, workshop: Workshop) -> list[Reading]:
    _check_size(subject.plate, swapped)
    gauge = _Gauge(subject, likeness, workshop)
    with ahead(_sights(subject, swapped, workshop)) as sights:
        readings = [gauge.read(sight) for sight in sights]
    if not readings:
        raise no_clear_face(subject.plate.path)
    if all(reading.lost for reading in readings):
        raise InputError(
            f"{swapped.path}: no face was found in it where {subject.plate.path} has one. Check that it is a swap of "
            "that plate."
        )
    actor, face = np.array(gauge.expressions).swapaxes(0, 1)
    errors = iter(geometry.expression_errors(actor, face, Expression.of(likeness.shape).stacked()).tolist())
    return [r if r.lost else replace(r, values=r.values | {metrics.EXPRESSION: next(errors)}) for r in readings]


class _Gauge:
    """Reads frames in order, for all metrics but expression, which has to know the whole clip."""

    def __init__(self, subject: Subject, likeness: Likeness, workshop: Workshop) -> None:
        self._subject, self._likeness, self._recogniser = subject, likeness, workshop.recogniser
        self._cropper = Cropper(workshop.cover)
        seconds = len(subject.tracks) / subject.plate.rate
        self._samples = set(spread(list(subject.tracks), max(LEAST_IDENTITY_SAMPLES, math.ceil(seconds))))
        self._owes_sample = False  # one that falls on a lost frame is taken on the next
        self._memory: _Memory | None = None
        self.expressions: list[tuple[np.ndarray, np.ndarray]] = []  # the actor's and the swap's, on each found frame

    def read(self, sight: _Sight) -> Reading:
        self._owes_sample |= sight.number in self._samples
        if sight.face is None:
            return Reading(sight.number, True, {})
        actor, face = Head.of(sight.actor), Head.of(sight.face)
        self.expressions.append((actor.expression, face.expression))
        light, edit = self._appearance(sight, sight.face)
        values = {
            metrics.POSE: geometry.pose_error(actor, face),
            metrics.SHAPE: geometry.shape_error(self._likeness.shape, face.shape),
            metrics.GAZE: geometry.gaze_error(actor, face),
            metrics.LIGHT: light,
        }
        before, embedding = self._memory, None
        if before and (before.number != sight.number - 1 or not self._subject.continues(sight.number)):
            before = None
        if self._recogniser and (self._owes_sample or (before and before.opens_pair)):
            embedding = embed(self._recogniser, sight.swapped, sight.face)
            values |= _identity(embedding, self._likeness, self._subject.embedding)
        self._memory, self._owes_sample = _Memory(sight.number, edit, embedding, self._owes_sample), False
        return Reading(sight.number, False, values | (_change(before, self._memory) if before else {}))

    def _appearance(self, sight: _Sight, face: np.ndarray) -> tuple[float, Edit]:
        """Whatever covers the plate's face is left out of the swap's as well."""
        steady = self._subject.mesh_at(sight.number)
        plate = self._cropper(sight.plate, steady)
        swapped, corner = replace(plate, rgb=sight.swapped.read(plate.box)), (steady - plate.mesh)[0]
        lights = (Light.fit(replace(crop, mesh=own - corner)) for crop, own in ((plate, sight.actor), (swapped, face)))
        return light_error(*lights), Edit.between(plate, swapped)


def _check_size(plate: Plate, swapped: Plate) -> None:
    if (swapped.width, swapped.height) != (plate.width, plate.height):
        raise InputError(
            f"{swapped.path}: its size is {swapped.width}×{swapped.height}, but that of {plate.path} is "
            f"{plate.width}×{plate.height}. Export the swap at the plate's size."
        )


def _sights(subject: Subject, swapped: Plate, workshop: Workshop) -> Iterator[_Sight]:
    plates, length = workshop.counted("Scoring", subject.plate.frames(), len(subject.span)), 0
    for number, result in subject.frames_of(swapped, None if subject.is_whole else subject.span[-1]):
        length += 1
        frame = next(plates, None)
        if frame and number in subject.tracks:
            result.pixel_aspect = frame.pixel_aspect  # many tools drop it
            if sight := _sight(number, frame, result, subject, workshop.finder):
                yield sight
    if length != len(subject.span):
        raise InputError(
            f"{swapped.path}: its length is {length} frames, but that of {subject.plate.path} is "
            f"{'' if subject.is_whole else 'at least '}{len(subject.span)}. Export the swap with the plate's frames."
        )


def _sight(number: int, plate: Frame, swapped: Frame, subject: Subject, finder: Finder) -> _Sight | None:
    """Both are searched alike, from the same window, so a frame that was left alone has no error at all."""
    window = subject.window_at(number)
    actor = finder.settle(plate, window)
    if actor.presence < _CLEAR_PRESENCE or not same_face(window_around(actor.mesh), window):
        return None
    face = finder.settle(swapped, window)
    found = face.presence > 0 and same_face(window_around(face.mesh), window)
    return _Sight(number, plate, swapped, actor.mesh, face.mesh if found else None)


def _identity(embedding: np.ndarray, likeness: Likeness, actor: np.ndarray | None) -> dict[Metric, float]:
    values = {} if actor is None else {metrics.ACTOR_SIMILARITY: float(embedding @ actor)}
    if likeness.embedding is not None:
        values[metrics.ID_SIMILARITY] = float(embedding @ likeness.embedding)
        if len(likeness.rivals):
            values[metrics.ID_RETRIEVAL] = float(values[metrics.ID_SIMILARITY] > (likeness.rivals @ embedding).max())
    return values


def _change(earlier: _Memory, later: _Memory) -> dict[Metric, float]:
    values = {metrics.FLICKER: flicker(earlier.edit, later.edit)}
    if earlier.embedding is not None and later.embedding is not None:
        values[metrics.VIDD] = float(np.linalg.norm(later.embedding - earlier.embedding))
    return values
