"""Covers a head that could not be swapped, for `hide`."""

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.media import Frame
from facedouble.surface import maps
from facedouble.tracking.track import Person

_HEAD = 2.6  # eye distances from the middle of the face to past the hair
_WANDER = 5.0  # eye distances a second by which an unseen head is taken to stray, beyond its last speed
_CELLS = 3  # across a head: too few for any face to be read from them


def whereabouts(person: Person, number: int, rate: float) -> tuple[np.ndarray, float, float]:
    """A circle (centre, radius, eye distance; shown pixels) that holds the head, from the sightings on either side."""
    before = [track for track in person.tracks if track.first <= number][-1:]
    after = (
        [] if before and number <= before[0].last else [track for track in person.tracks if track.first > number][:1]
    )
    circles = []
    for track in before + after:
        index = min(max(number - track.first, 0), len(track) - 1)
        seen = np.flatnonzero(track.trust > 0.5) if track.trust.max() > 0.5 else np.array([index])
        unseen = float(np.abs(track.first + seen - number).min())
        nearby = track.meshes[max(index - 4, 0) : index + 5][..., :2].mean(axis=1)
        speed = float(np.linalg.norm(nearby[-1] - nearby[0])) / max(len(nearby) - 1, 1)
        unit = float(track.pose.scale[index])
        radius = unit * (_HEAD + _WANDER * unseen / rate) + speed * abs(number - track.first - index)
        circles.append((track.meshes[index][:, :2].mean(axis=0), radius, unit))
    # The head lies in both circles, so the smaller is enough.
    return min(circles, key=lambda circle: circle[1])


def obscure(frame: Frame, centre: np.ndarray, radius: float, unit: float) -> None:
    corners = (centre + np.array([[-1.2], [1.2]]) * radius) / [frame.pixel_aspect, 1]
    box = Box.around(corners).within(frame.width, frame.height)
    if box.empty:
        return
    rgb, cell = frame.read(box), 2 * _HEAD * unit / _CELLS
    cells = max(1, round(box.width * frame.pixel_aspect / cell)), max(1, round(box.height / cell))
    blurred = cv2.resize(cv2.resize(rgb, cells, interpolation=cv2.INTER_AREA), box[2:], interpolation=cv2.INTER_LINEAR)
    y, x = np.ogrid[box.slices]
    matte = maps.ramp(np.hypot(x * frame.pixel_aspect - centre[0], y - centre[1]), 1.2 * radius, radius)
    frame.paste(box, maps.mix(rgb, blurred, matte), matte)
