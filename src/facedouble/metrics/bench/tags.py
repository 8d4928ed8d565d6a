"""Tags what makes a clip difficult: pose, light, occlusion, expression and length."""

import math

import numpy as np

from facedouble.keyframing.choice import MOST_PITCH, MOST_YAW
from facedouble.metrics.appearance import LIGHT_MAP, Light, root_mean_square
from facedouble.metrics.protocols import spread
from facedouble.metrics.subject import Subject
from facedouble.surface import atlas, maps
from facedouble.surface.regions import regions
from facedouble.tracking.cover import CoverNetwork
from facedouble.tracking.crop import Crop, Cropper
from facedouble.tracking.unwrap import unwrap

LONG_SECONDS = 30  # LivingSwap's supplement, section I

_PERCENTILE = 95  # a trait counts if a twentieth of the frames pass its limit, which one bad mesh does not reach
_LOOKS_A_SECOND, _MOST_LOOKS = 4, 400  # a hand crosses a face in about half a second
# The limits lie between what development footage with and without each trait measures.
_UNEVEN = 0.25  # log units over the face: 0.07 to 0.21 in soft light, 0.26 to 0.3 from the side
# The middle and half the width of a range of log(R/G) and log(G/B) that holds 178 portraits of all skin tones.
_SKIN_HUE, _SKIN_HUE_REACH = np.array([[0.35, 0.35], [0.25, 0.35]])
_LIGHT_CHANGE = 0.2  # log units from the clip's median: up to 0.13 as a head turns under still lamps
_COVERED = 0.12  # of the face below the eyes: up to 0.06 with glasses, 0.5 with a hand
_GAPE = 0.33  # eye distances: up to 0.3 in speech
_GRIMACE = 0.12  # eye distances of the mouth's corners or the brows from their median: up to 0.09 in speech


def tags_of(subject: Subject, cover: CoverNetwork) -> list[str]:
    """From every frame that the actor is tracked on, as the hardest are often not clear enough to be scored."""
    tracks = {n: t for person in subject.people for t in person.tracks for n in t.numbers if n in subject.span}
    yaw, pitch, _ = np.abs([track.pose.angles[n - track.first] for n, track in tracks.items()]).T
    stacked = {track: track.expression.stacked() for track in set(tracks.values())}
    smile, gape, _, _, brows = np.array([stacked[track][n - track.first] for n, track in tracks.items()]).T

    count = min(math.ceil(len(tracks) / subject.plate.rate * _LOOKS_A_SECOND), _MOST_LOOKS)
    looks, cropper = set(spread(list(tracks), count)), Cropper(cover)
    frames = subject.frames_of(subject.plate, max(looks))
    seen = [_look(cropper(frame, tracks[n].mesh_at(n))) for n, frame in frames if n in looks]
    covered, uneven, colour = map(np.array, zip(*seen, strict=True))
    cast = (np.abs(-np.diff(colour) - _SKIN_HUE) / _SKIN_HUE_REACH).max(axis=1)

    over_limit = {
        "pose": [yaw / MOST_YAW, pitch / MOST_PITCH],
        "light": [uneven / _UNEVEN, cast, _swing(colour).max(axis=1) / _LIGHT_CHANGE],
        "occlusion": [covered / _COVERED],
        "expression": [gape / _GAPE, _swing(smile) / _GRIMACE, _swing(brows) / _GRIMACE],
    }
    tags = [tag for tag, shares in over_limit.items() if np.percentile(np.max(shares, axis=0), _PERCENTILE) > 1]
    return tags + (["length"] if len(subject.span) / subject.plate.rate > LONG_SECONDS else [])


def _look(crop: Crop) -> tuple[float, float, np.ndarray]:
    """The covered share of the face, where no fringe reaches; how uneven its light is; and its mean log colour."""
    parts, light = regions(LIGHT_MAP), Light.fit(crop)
    middle = parts.surface * (atlas.coordinates(LIGHT_MAP)[1] > 0.2) * (parts.inward > 0.25)
    colour = maps.mean(light.shading, light.weight)
    covered = 1 - float(maps.mean(unwrap(crop, LIGHT_MAP).bare, middle))
    return covered, root_mean_square(light.shading - colour, light.weight), colour


def _swing(values: np.ndarray) -> np.ndarray:
    return np.abs(values - np.median(values, axis=0))
