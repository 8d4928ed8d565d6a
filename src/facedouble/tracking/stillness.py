"""Tells a face on a poster from a living one: a picture only ever moves as a flat thing."""

import cv2
import numpy as np

from facedouble.surface import landmarks
from facedouble.tracking.track import Analysis, Person, Track

_LEAST_SECONDS = 1.5  # anyone can hold still for less
_LEAST_LIFE = 0.035  # eye distances; filmed posters reach 0.025, and the quietest actors 0.055


def life(track: Track) -> float:
    """The furthest that lids, irises, lips or brows get from where a flat picture would have them, in eye distances."""
    clear = np.flatnonzero(track.trust > 0.9)
    if len(clear) < 2:
        return np.inf
    parts = (landmarks.UPPER_LIDS.ravel(), landmarks.IRISES.ravel(), landmarks.LIPS, landmarks.BROWS.ravel())
    middle, furthest = track.meshes[clear[len(clear) // 2]], 0.0
    for mesh in (track.meshes[index] for index in clear[:: max(1, len(clear) // 400)]):
        flat = cv2.findHomography(mesh[:, :2].copy(), middle[:, :2].copy())[0]
        apart = np.linalg.norm(cv2.perspectiveTransform(mesh[None, :, :2].copy(), flat)[0] - middle[:, :2], axis=1)
        furthest = max(furthest, *(float(apart[part].mean()) for part in parts))
    return furthest / float(landmarks.eye_distance(middle))


def is_picture(person: Person, analysis: Analysis) -> bool:
    first = analysis.numbers[0]
    seconds = max(analysis.times[track.last - first] - analysis.times[track.first - first] for track in person.tracks)
    return bool(seconds >= _LEAST_SECONDS) and all(life(track) < _LEAST_LIFE for track in person.tracks)
