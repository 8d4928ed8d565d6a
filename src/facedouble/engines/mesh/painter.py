"""Draws the new face on one crop: a warp to the new shape, then the new skin under this frame's light."""

import cv2
import numpy as np

from facedouble.engines.interface import Patch
from facedouble.engines.mesh.actor import COARSE, Actor
from facedouble.engines.mesh.eyes import recolour
from facedouble.engines.mesh.focus import FocusMeter
from facedouble.engines.mesh.kernels import repaint
from facedouble.engines.mesh.look import Look, plainness
from facedouble.engines.mesh.warp import features, warp
from facedouble.surface import atlas, maps
from facedouble.surface.expression import Expression
from facedouble.surface.pose import Pose
from facedouble.surface.regions import blob, regions
from facedouble.tracking.crop import Crop
from facedouble.tracking.unwrap import BLACK, Flat, unwrap

_LIGHT = 0.11  # eye distances; finer changes from the steady face are detail, which `Look.follow` governs


class Painter:
    """Several threads may paint at once: what it remembers is only a cache, replaced whole."""

    def __init__(self, actor: Actor) -> None:
        parts, small = regions(len(actor.texture)), regions(COARSE)
        matte = maps.ramp(parts.inward, 0.01, 0.1) * maps.ramp(parts.from_mouth, 0.005, 0.035)
        self._old = cv2.merge([np.exp(actor.texture), matte])
        self._latest = actor.texture, _Layer(self._old)
        self._lids, self._grain = actor.lids, 1.2 * actor.grain
        self._small_old = maps.resize(actor.texture, COARSE)
        self._focus = FocusMeter(actor)
        self._plain = small.surface * (0.1 + maps.resize(plainness(actor) * actor.known, COARSE))
        x, y = atlas.coordinates(COARSE)
        lids = maps.ramp(small.from_eyes, 0.2, 0.1) * maps.ramp(y, 0.08, 0.0) + maps.ramp(small.from_eyes, 0.13, 0.06)
        lips = maps.ramp(small.from_mouth, 0.17, 0.07) * maps.blur(
            np.maximum(small.lips, small.from_mouth < 0.03), 0.02
        )
        corners = blob(COARSE, 0.47, 1.01, 0.13, 0.1)
        self._stretching = np.stack([lids * (x < 0), lids * (x > 0), corners, lips]).clip(0, 1)

    def paint(self, crop: Crop, look: Look) -> Patch:
        pose = Pose.fit(crop.mesh, atlas.atlas().shape)
        reshaped = look.reshaping.apply(crop.mesh, pose)
        warped = warp(crop, reshaped)
        shifts, places = warped[..., :2], warped[..., 2:]

        skin, skins = self._latest
        if look.skin is not skin:
            skins = _Layer(np.dstack([np.exp(look.skin), look.follow, self._old]))
            self._latest = look.skin, skins
        flat = unwrap(crop, COARSE)
        texels = len(look.skin) / atlas.SPAN
        # A face with fewer pixels than the map has texels would shimmer without some blur of its own.
        blur = np.maximum(self._focus(flat) * texels, 0.45 * np.sqrt(max((texels / pose.scale) ** 2 - 1.5, 0)))
        light = self._light(flat, Expression.of(pose.to_head(crop.mesh)))
        rgb, changed = repaint(
            np.ascontiguousarray(crop.rgb, np.float32),
            crop.cover,
            warped,
            features(crop, reshaped),
            skins.blurred(blur),
            light,
            self._grain,
        )
        recolour(rgb, crop.pixels(reshaped), shifts, crop.pixels(crop.mesh), look.iris_gain)
        if look.paint is not None:
            rgb += (rgb + BLACK) * atlas.look_up(_Layer(np.expm1(look.paint)).blurred(blur), places)
        return Patch(rgb, changed, places)

    def _light(self, flat: Flat, expression: Expression) -> np.ndarray:
        """This frame's light against the steady face's, and where the new skin may show: 4 channels."""
        change = maps.local_mean(flat.log - self._small_old, self._plain * flat.seen, _LIGHT)
        matte = maps.ramp(maps.blur(flat.facing, 0.03), 0.02, 0.25)
        # A portrait shows neither closed lids nor the inside of open lips: its dark lines would be smeared over them.
        closed = maps.ramp(expression.lids / np.maximum(self._lids, 0.03), 0.9, 0.45)
        stretched = np.append(closed, [maps.ramp(expression.gape, 0.05, 0.25), maps.ramp(expression.gape, 0.02, 0.1)])
        for region, amount in zip(self._stretching, stretched.astype(np.float32), strict=True):
            if amount:
                matte *= 1 - region * amount
        return cv2.merge([np.exp(change), matte])


class _Layer:
    """A surface map, and its latest blurred copy."""

    def __init__(self, sharp: np.ndarray) -> None:
        self._sharp, self._latest = sharp, ((0.0, 0.0), sharp)

    def blurred(self, sigmas: np.ndarray) -> np.ndarray:
        across, down = np.round(np.sqrt(sigmas) * 8) ** 2 / 64 * (sigmas > 0.3)  # steps too small to see
        if not across and not down:
            return self._sharp
        made_for, blurred = self._latest
        if (across, down) != made_for:
            blurred = cv2.GaussianBlur(self._sharp, (0, 0), across + 0.01, sigmaY=down + 0.01)
            self._latest = (across, down), blurred
        return blurred
