"""Turns supplied keyframes into looks, and blends from each to the next."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facedouble.engines.interface import Keyframe
from facedouble.engines.mesh.actor import Actor
from facedouble.engines.mesh.eyes import iris_gain
from facedouble.engines.mesh.look import Look, Retouch
from facedouble.engines.mesh.painter import light_of, paint
from facedouble.engines.mesh.shape import Reshaping
from facedouble.identity.iris import iris_colours, typical
from facedouble.surface import maps
from facedouble.surface.atlas import atlas
from facedouble.surface.pose import Pose
from facedouble.surface.regions import regions
from facedouble.tracking.crop import Crop
from facedouble.tracking.track import Track
from facedouble.tracking.unwrap import size_for, unwrap

_NOISE = (3.5 / 255, 7 / 255)  # a change under the first is rounding, chroma subsampling, JPEG or the watermark
_MOSTLY = 0.5  # a keyframe that departs from the engine's own over more of the face than this is another tool's
_EDGE = (0.01, 0.1)  # eye distances from the surface's border, over which another tool's face comes in
_BUSY = 0.022  # the strength of edges, in log brightness, at which half of a feature is smoothed away
_CAST = 0.3  # eye distances; a grayscale keyframe's brightness over more than this is its light, not its structure


@dataclass(frozen=True)
class _Key:
    number: int
    look: Look
    seen: np.ndarray  # size × size: where the keyframe shows the skin


def looks_through(keyframes: Iterator[Keyframe], base: Look, actor: Actor, track: Track) -> Callable[[int], Look]:
    """The look on each frame; ask in order. Before the first keyframe and after the last, it holds."""
    size = size_for(float(np.percentile(track.pose.scale, 90)))
    keys = (_key(keyframe, base, actor, size) for keyframe in keyframes)
    before = after = next(keys, None)

    def look_at(number: int) -> Look:
        nonlocal before, after
        while after and after.number <= number:
            before, after = after, next(keys, None)
        if not before or not after or before.look is after.look:
            return before.look if before else base
        share = (number - before.number) / (after.number - before.number)
        # What one keyframe could not see comes from the other.
        one, other = (1 - share) * (before.seen + 1e-3), share * (after.seen + 1e-3)
        return before.look.towards(after.look, share, other / (one + other))

    return look_at


def _key(keyframe: Keyframe, base: Look, actor: Actor, size: int) -> _Key:
    seen = unwrap(keyframe.plate, size).seen
    look = _retouched(keyframe, base, seen) if keyframe.retouched else None
    return _Key(keyframe.plate.number, look or _whole(keyframe, base, actor, seen), seen)


def _change(before: Crop, after: Crop, seen: np.ndarray, grayscale: bool) -> np.ndarray:
    """Of log colour, on the surface map."""
    change = unwrap(after, len(seen)).log - unwrap(before, len(seen)).log
    if not grayscale:
        return change
    grey = change @ maps.LUMA
    return np.dstack([grey - maps.local_mean(grey, seen * regions(len(seen)).skin, _CAST)] * 3)


def _retouched(keyframe: Keyframe, base: Look, seen: np.ndarray) -> Look | None:
    """The base look with what was painted on it, or None if the keyframe is not the engine's own at all."""
    plate = keyframe.plate
    patch = paint(plate, base)
    mesh = base.reshaping.apply(plate.mesh, Pose.fit(plate.mesh, atlas().shape))
    drawn = replace(plate, mesh=mesh, rgb=maps.mix(plate.rgb, patch.rgb, patch.matte * (1 - plate.cover)).clip(0, 1))
    drawn = keyframe.resampled(drawn)
    edited = replace(drawn, rgb=keyframe.edited.rgb.clip(0, 1))
    if keyframe.grayscale:
        change = _change(drawn, edited, seen, grayscale=True)
        size = maps.blur(np.abs(change[..., 0]), 0.008) * np.exp(unwrap(drawn, len(seen)).log @ maps.LUMA)
        painted = maps.grow(maps.ramp(size, *_NOISE), 0.01)
    else:
        change, difference = _change(drawn, edited, seen, grayscale=False), edited.rgb - drawn.rgb
        brightness = cv2.GaussianBlur(difference @ maps.LUMA, (0, 0), 0.9)
        colour = cv2.GaussianBlur(maps.hues(difference), (0, 0), 2.0)
        marks = cv2.dilate(
            maps.ramp(np.maximum(np.abs(brightness), 0.6 * np.abs(colour).max(axis=2)), *_NOISE), np.ones((3, 3))
        )
        painted = 1 - unwrap(replace(drawn, cover=marks), len(seen)).bare
    painted = painted * seen
    if maps.mean(painted, regions(len(seen)).skin * seen) > _MOSTLY:
        return None
    if painted.max() < 0.5:
        return base
    painted *= maps.ramp(regions(len(seen)).inward, 0.0, 0.03)
    return replace(base, retouch=Retouch.of_paint(change * painted[..., None]))


def _whole(keyframe: Keyframe, base: Look, actor: Actor, seen: np.ndarray) -> Look:
    """Each frame is changed as the keyframe changes the plate, so its expression and light cancel."""
    plate, edited = keyframe.plate, keyframe.edited
    change, parts = _change(plate, edited, seen, keyframe.grayscale), regions(len(seen))
    if not keyframe.grayscale:  # a grade over the whole picture would stop at the face's edge
        change -= maps.ramp(parts.inward, 0.35, 0.05)[..., None] * maps.local_mean(change, seen * parts.skin, 0.1)
    pose = Pose.fit(plate.mesh, atlas().shape)
    reshaping = Reshaping.by(pose.to_head(edited.mesh) - pose.to_head(plate.mesh), opening=1.0)
    untouched = maps.ramp(maps.grow(maps.blur(np.abs(change).max(axis=2), 0.02), 0.03), 0.05, 0.02)
    colourful = 0.0 if keyframe.grayscale else actor.colourful
    iris = iris_gain(typical(iris_colours(plate)), typical(iris_colours(edited)), colourful)

    # The mesh never lies exactly on the skin, so the actor's sharp features would not cancel, and would leave a ghost.
    # There each frame is smoothed, and the keyframe gives all of the features.
    flat = unwrap(plate, len(seen))
    features = flat.log - light_of(flat)
    matte = seen * maps.ramp(parts.inward, *_EDGE) * maps.ramp(np.minimum(parts.from_eyes, parts.from_mouth), 0.0, 0.03)
    erased = matte * _busy(features @ maps.LUMA) * (1 - untouched)
    retouch = Retouch(change * matte[..., None] + features * erased[..., None], seen, erased)
    return replace(base, reshaping=reshaping, iris_gain=iris, retouch=retouch)


def _busy(grey: np.ndarray) -> np.ndarray:
    """1 near sharp features, and 0 on plain skin."""
    edges = maps.blur(np.abs(maps.blur(grey, 0.008) - maps.blur(grey, 0.03)), 0.02)
    return 1 - 1 / (1 + np.square(maps.blur(maps.grow(edges, 0.02), 0.02) / _BUSY))
