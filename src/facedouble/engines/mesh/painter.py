"""Draws the new face on one crop: a warp to the new shape, and the networks' change to this frame's own skin."""

import math
from dataclasses import replace

import cv2
import numpy as np

from facedouble.engines.interface import Patch
from facedouble.engines.mesh.eyes import recolour
from facedouble.engines.mesh.kernels import repaint
from facedouble.engines.mesh.look import Look
from facedouble.engines.mesh.networks import paint_frame
from facedouble.engines.mesh.planes import SIZE, frame_planes, frame_state
from facedouble.engines.mesh.warp import warp
from facedouble.surface import atlas, maps
from facedouble.surface.expression import Expression
from facedouble.surface.pose import Pose
from facedouble.surface.regions import regions
from facedouble.tracking.crop import Crop
from facedouble.tracking.stripes import FLOOR, stripe_gain
from facedouble.tracking.unwrap import BLACK, Flat, unwrap

_FEATURES = 0.11  # eye distances; whatever is broader is light


def paint(crop: Crop, look: Look) -> Patch:
    """It keeps nothing from frame to frame, so any frame can be painted alone, and on any thread."""
    if (gain := stripe_gain(crop.rgb)) is None:
        return _paint(crop, look)
    # Stripes go on past the face, so they are laid back where they were, and not warped with it.
    patch = _paint(replace(crop, rgb=(crop.rgb + FLOOR) * gain - FLOOR), look)
    return replace(patch, rgb=(patch.rgb + FLOOR) / gain - FLOOR)


def _paint(crop: Crop, look: Look) -> Patch:
    pose = Pose.fit(crop.mesh, atlas.atlas().shape)
    expression, flat = Expression.of(pose.to_head(crop.mesh)), unwrap(crop, SIZE)
    state = frame_state(pose, expression, look.hiding)
    old, change, kept, added = paint_frame(frame_planes(flat, expression, look.hiding), state, look.reading)
    if look.retouch:
        ours, erased = 1 - maps.resize(look.retouch.replaced, SIZE), maps.resize(look.retouch.erased, SIZE)
        change = change * maps.like(ours, change) - (old - light_of(flat)) * maps.like(erased, old)
        kept, added = (1 - (1 - kept) * ours) * (1 - erased), added * ours

    reshaped = look.reshaping.apply(crop.mesh, pose)
    warped = warp(crop, reshaped)
    shifts, places = warped[..., :2], warped[..., 2:]
    skins = cv2.merge([cv2.exp(old), kept, cv2.exp(change), added])
    rgb = np.ascontiguousarray(crop.rgb, np.float32)
    rgb, changed = repaint(rgb, crop.cover, warped, skins, look.detail.bands, look.detail.gains(crop))
    darkest = math.exp(np.where(flat.seen > 0.5, flat.log @ maps.LUMA, 0).min()) - BLACK
    recolour(rgb, crop.pixels(reshaped), shifts, crop.pixels(crop.mesh), look.iris_gain, darkest)
    if look.retouch:
        rgb += (rgb + BLACK) * atlas.look_up(_no_finer(np.expm1(look.retouch.paint), float(pose.scale)), places)
    return Patch(rgb, changed, places)


def light_of(flat: Flat) -> np.ndarray:
    """Its log colour without the features."""
    return maps.local_mean(flat.log, flat.seen * regions(len(flat.log)).surface, _FEATURES)


def _no_finer(layer: np.ndarray, eye_distance: float) -> np.ndarray:
    """A face with fewer pixels than a map has texels would shimmer without some blur."""
    sigma = 0.45 * math.sqrt(max((len(layer) / atlas.SPAN / eye_distance) ** 2 - 1.5, 0))
    return cv2.GaussianBlur(layer, (0, 0), sigma) if sigma > 0.3 else layer
