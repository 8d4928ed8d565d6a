"""Reads a face, so that a made-up one can suit its head and yet be unlike it."""

import functools
from importlib import resources
from typing import NamedTuple

import numpy as np

from facedouble.identity.prior import at_rest
from facedouble.surface import maps
from facedouble.surface.atlas import atlas, mirrored
from facedouble.surface.pose import Pose
from facedouble.surface.regions import regions
from facedouble.tracking.crop import Crop
from facedouble.tracking.unwrap import unwrap

YOUNGEST, OLDEST = 20, 75  # years: the range of the faces that everything here was fitted on
_MAP, _CELLS = 128, 32  # texels that a face is read at, and summed up in
_OCTAVES = (0.025, 0.06, 0.2)  # eye distances


class Traits(NamedTuple):
    feminine: float  # from 0 to 1. It is a scale, so that a face that is hard to place gets one in between
    age: float  # years


def traits_of(crop: Crop) -> Traits:
    feminine, age = features(crop) @ _weights("variation.npz", "trait_weights")
    return Traits(float(maps.ramp(feminine, 0.1, 0.9)), float(np.clip(age, YOUNGEST, OLDEST)))


def peculiarities_of(crop: Crop) -> np.ndarray:
    """What a recogniser would go by, along each of the ways in which synthetic faces vary.

    It leaves out the width of the nose, the fullness of the lips, and whatever else whole peoples share.
    """
    return features(crop) @ _weights("peculiarities.npz", "weights")


def features(crop: Crop) -> np.ndarray:
    """The shape, shading and roughness of half a face, free of the picture's contrast; and a constant."""
    flat, parts = unwrap(crop, _MAP), regions(_MAP)
    weight, level, layers = flat.seen * parts.surface, flat.log @ maps.LUMA, []
    for sigma in _OCTAVES:
        octave = level - (level := maps.local_mean(level, weight, sigma))
        octave /= maps.mean(np.abs(octave), weight) + 1e-4
        layers += [np.tanh(octave / 2) * weight, (np.sqrt(np.abs(octave)) - 0.8) * weight]
    cells = np.stack([maps.resize(layer + layer[:, ::-1], _CELLS)[:, : _CELLS // 2] for layer in layers])
    shape = at_rest(Pose.fit(crop.mesh, atlas().shape).to_head(crop.mesh))
    return np.concatenate([cells.ravel(), 8 * (shape + mirrored(shape) - 2 * atlas().shape).ravel(), [10]])


@functools.cache
def _weights(name: str, member: str) -> np.ndarray:
    with resources.files(__package__).joinpath(name).open("rb") as file:
        return np.load(file)[member].astype(np.float32)
