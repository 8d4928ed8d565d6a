"""Lays a crop flat on the surface map."""

import functools
import math
from dataclasses import dataclass

import cv2
import numpy as np

from facedouble.surface import atlas, landmarks, maps
from facedouble.tracking.crop import Crop

BLACK = 0.03  # added before taking logs, so that noise in the shadows does not count as detail
_COARSE = 128  # texels: a map this small is made for every frame, and a larger one only for a portrait or a keyframe


@dataclass(frozen=True)
class Flat:
    """One picture of a face on the surface map."""

    log: np.ndarray  # size × size × 3: log(working RGB + BLACK)
    facing: np.ndarray  # size × size: the cosine between the skin's normal and the camera; 0 off the surface
    bare: np.ndarray  # size × size: 1 where the skin is in the frame with nothing in front of it

    @functools.cached_property
    def seen(self) -> np.ndarray:
        return self.bare * maps.ramp(self.facing, 0.05, 0.3)


def unwrap(crop: Crop, size: int) -> Flat:
    points = atlas.vertices(crop.mesh)
    rgb, cover = crop.rgb, crop.cover
    at = crop.pixels(points)
    at[:, 2] = atlas.facing(points)
    texels_a_pixel = size / atlas.SPAN / float(landmarks.eye_distance(crop.mesh))
    while texels_a_pixel < 0.6 and min(cover.shape) > 4:
        rgb, cover, texels_a_pixel = cv2.pyrDown(rgb), cv2.pyrDown(cover), texels_a_pixel * 2
        at[:, :2] /= 2
    x, y, facing, _ = cv2.split(atlas.spread(at, size, outside=-9))
    picture = cv2.merge([rgb, cover])
    if size <= _COARSE and texels_a_pixel < 1:  # or what is too fine for the map would shimmer on it
        picture = cv2.GaussianBlur(picture, (3, 3), 0.5 * math.sqrt(texels_a_pixel**-2 - 1))
    flat = cv2.remap(picture, x, y, cv2.INTER_CUBIC if size > _COARSE else cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    inside = (x > -1) & (y > -1) & (x < picture.shape[1]) & (y < picture.shape[0])
    return Flat(
        to_log(cv2.cvtColor(flat, cv2.COLOR_RGBA2RGB)), np.maximum(facing, 0), np.clip(1 - flat[..., 3], 0, 1) * inside
    )


def to_log(rgb: np.ndarray) -> np.ndarray:
    lifted = np.maximum(rgb, 0)
    lifted += np.float32(BLACK)
    return np.log(lifted, out=lifted)


def size_for(eye_distance: float) -> int:
    """The map that holds all the detail of a face this many pixels between the eyes."""
    return int(np.clip(np.ceil(eye_distance * atlas.SPAN / 32) * 32, 160, 1024))
