"""From one face's pictures on the surface map to the chance that an unmarked face would match a key as well.

What is gathered depends on no key, and has length 1. So under a key drawn at random, each correlation is a standard
normal number whatever the pictures show, and the chance of a false alarm is its tail times the number of tries.
"""

import functools
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import ndtr

from facedouble.box import Box
from facedouble.tracking import mesh_network
from facedouble.tracking.crop import Crop
from facedouble.tracking.mesh_network import Sighting
from facedouble.tracking.unwrap import BLACK, unwrap
from facedouble.tracking.window import transform
from facedouble.watermark.pattern import MOVING_BANDS, PERIOD, SIZE, STILL_BANDS, Key, extent, in_bands, waves

_STARTS = np.arange(48) * PERIOD / 48  # seconds; a clip may have been cut anywhere in the period
_LIKENESS = 0.5  # all faces share some detail, so unmarked portraits match the public still key this well on average

# Widths of Gaussian blurs: in seconds, then in texels.
_STEADY = 0.15  # what changes more slowly is the face and its light
_MOMENT = 0.4  # over which a spot's unrest is judged
_LIGHT = 16.0  # a broader change is the light's
_SHADING = 1.2  # broader colour is the skin's own
_NEARBY = 1.5  # over which a spot's unrest is judged
_FEATURE = 2.5  # over which colour keeps one ratio to brightness

_TRUST = 0.7  # of the median unrest: the calmest spot counts little more than a usual one
_WORTH = np.array([0.5, 1, 1], np.float32)[:, None, None]  # of each channel, once their noise is made equal
_GREY = 3.0  # 8-bit levels of Cb and Cr together; skin has ten times as much
_NOTHING = 1e-3  # keeps a blank picture from being divided by zero


@dataclass(frozen=True)
class Evidence:
    """Shaped like a `Key`."""

    moving: np.ndarray
    still: np.ndarray

    def correlations(self, key: Key) -> tuple[np.ndarray, np.ndarray]:
        """Of the moving part (2 × starts) and the still part (2): for the face as it is, and for its mirror image."""
        moving, still = (np.stack([part, part[..., ::-1]]) for part in (self.moving, self.still))
        # By harmonic, the 2 × 2 products of cosine and sine parts; a later start turns the one into the other.
        products = moving.reshape(*moving.shape[:3], -1) @ key.moving.reshape(*key.moving.shape[:2], -1).swapaxes(1, 2)
        turned = np.stack([products[..., 0, 0] + products[..., 1, 1], products[..., 0, 1] - products[..., 1, 0]], -1)
        return np.tensordot(turned, waves(_STARTS), ((1, 2), (1, 2))), np.tensordot(still, key.still, 3)

    def chance(self, key: Key) -> float:
        """At most this share of random keys would match as well. It is a bound, and can pass 1."""
        moving, still = self.correlations(key)
        parts = moving, still - _LIKENESS
        return len(parts) * min(part.size * float(ndtr(-float(part.max()))) for part in parts)


def sample(sighting: Sighting) -> np.ndarray:
    """4 × SIZE × SIZE: Y', Cb and Cr in 8-bit levels, and how well each texel is seen."""
    side = mesh_network.SIZE
    mesh = sighting.mesh * np.float32(side / sighting.window.side)
    mesh[:, :2] = transform(sighting.window.to_cut_out(side), sighting.mesh)
    rgb, cover = sighting.picture.astype(np.float32) / 255, np.zeros((side, side), np.float32)
    flat = unwrap(Crop(0, Box(0, 0, side, side), rgb, mesh, 1.0, cover), SIZE)
    luma, red, blue = cv2.split(cv2.cvtColor(np.exp(flat.log) - np.float32(BLACK), cv2.COLOR_RGB2YCrCb))
    return np.stack([255 * luma, 255 * (blue - 0.5), 255 * (red - 0.5), flat.seen * extent()])


def gather(samples: np.ndarray, times: np.ndarray) -> Evidence:
    """Of one face's samples (frames × 4 × SIZE × SIZE), taken at these seconds."""
    pictures, seen = samples[:, :3], samples[:, 3:]
    mean = (pictures * seen).sum(axis=0) / (seen.sum(axis=0) + 1e-6)
    moving, usually_seen = _moving(pictures, seen, times), seen.mean(axis=0)
    if (np.abs(mean[1:]) * usually_seen).sum() < _GREY * usually_seen.sum():
        moving[:, :, 1:] = 0  # a grey face is marked in brightness alone, and its colour is only noise
    return Evidence(_unit(moving), _unit(_still(mean, usually_seen)))


def _moving(pictures: np.ndarray, seen: np.ndarray, times: np.ndarray) -> np.ndarray:
    def trust(change: np.ndarray) -> np.ndarray:
        unrest = _against_usual(_over_time(_blur(change * change, _NEARBY), times, _MOMENT))
        return seen / ((unrest + unrest[:, :1]) / 2 + _TRUST)  # where brightness is restless, colour is too

    change = pictures - _over_time(pictures, times, _STEADY)
    change -= _local_mean(change, trust(change), _LIGHT)
    found = in_bands(np.tensordot(waves(times), change * trust(change), (0, 0)), MOVING_BANDS)
    return _WORTH / (found.std(axis=(1, 3, 4), keepdims=True) + _NOTHING) * found


def _still(picture: np.ndarray, seen: np.ndarray) -> np.ndarray:
    detail = picture - _local_mean(picture, seen, _SHADING)
    luma, colour = detail[:1], detail[1:]
    # The skin's own detail changes brightness and colour together, and the mark does not.
    colour -= luma * _blur(colour * luma * seen, _FEATURE) / (_blur(luma * luma * seen, _FEATURE) + 1)
    found = in_bands(colour * seen / (_against_usual(_blur(colour * colour, _NEARBY)) + _TRUST), STILL_BANDS)
    return found / (found.std(axis=(1, 2), keepdims=True) + _NOTHING)


def _against_usual(unrest: np.ndarray) -> np.ndarray:
    """... × channels × SIZE × SIZE, over each channel's median on the face."""
    on_face = np.moveaxis(unrest[..., ::2, ::2][..., extent()[::2, ::2] > 0.9], -2, 0)
    return unrest / (np.median(on_face.reshape(len(on_face), -1), axis=1)[:, None, None] + _NOTHING**2)


def _unit(found: np.ndarray) -> np.ndarray:
    return found / max(float(np.linalg.norm(found)), _NOTHING)


def _local_mean(planes: np.ndarray, weight: np.ndarray, texels: float) -> np.ndarray:
    return _blur(planes * weight, texels) / (_blur(weight, texels) + 1e-6)


def _blur(planes: np.ndarray, texels: float) -> np.ndarray:
    return _texel_blur(texels) @ planes @ _texel_blur(texels).T


def _over_time(planes: np.ndarray, times: np.ndarray, seconds: float) -> np.ndarray:
    return np.tensordot(_gaussian(times, seconds), planes, 1)


@functools.cache
def _texel_blur(texels: float) -> np.ndarray:
    return _gaussian(np.arange(SIZE), texels)


def _gaussian(positions: np.ndarray, width: float) -> np.ndarray:
    """The matrix that blurs values at these positions, evenly spaced or not."""
    apart = np.abs(np.subtract.outer(positions, positions)) / width
    weights = np.exp(-(apart**2) / 2) * (apart < 4)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
