"""Changes to a head that put nothing in front of it: the network must learn to ignore every one."""

import dataclasses
from typing import Any

import cv2
import numpy as np
from drawing import FRACTION_BITS, blur, fill, fixed, log_uniform, noise, over, rgb, tint
from gallery import CUT, Head
from hair import hair_colour
from numpy.random import Generator
from scipy.interpolate import griddata

from facedouble.surface import landmarks

FULL_BEARD = [93, 147, 207, 203, 98, 2, 327, 423, 427, 376, 323, *landmarks.OUTLINE[10:27]]
GOATEE = [206, 98, 2, 327, 426, 432, 430, 378, 377, 152, 148, 149, 210, 212]
MOUSTACHE = [57, 216, 203, 98, 2, 327, 423, 436, 287, 270, 0, 40]
# Brow lines, frown lines, the folds beside the nose and the bags under the eyes.
CREASES = ([104, 69, 108, 151, 337, 299, 333], [105, 66, 107, 9, 336, 296, 334], [108, 107, 55], [337, 336, 285],
           [129, 203, 206, 216, 212], [358, 423, 426, 436, 432], [31, 229, 231, 233], [261, 449, 451, 453])  # fmt: skip
AROUND_EYE = [*range(9), *range(15, 8, -1)]
ROWS, COLUMNS = np.indices((CUT, CUT), np.float32)


def disguise(random: Generator, head: Head) -> Head:
    if random.random() < 0.35:
        head = _drop_jaw(random, head)
    picture, mesh = head.picture * np.float32(1 / 255), head.mesh.copy()
    if random.random() < (0.4 if head.name.startswith("m") else 0.1):
        picture = _beard(random, picture, mesh)
    if random.random() < 0.4:
        picture = _make_up(random, picture, mesh)
    if random.random() < 0.3:
        picture = _marks(random, picture, mesh)
    if random.random() < 0.2:
        picture, mesh = _close_eyes(random, picture, mesh)
    if random.random() < 0.4:
        picture = _side_light(random, picture, _depth(mesh))
    head = dataclasses.replace(head, picture=_to_bytes(picture), mesh=mesh)
    if random.random() < 0.6:
        head = _reshape(random, head)
    if random.random() < 0.4:
        sideways = random.random() < 0.7
        head = _turn(
            head, _depth(head.mesh), random.uniform(-1, 1) * (0.85 if sideways else 0.4), axis=0 if sideways else 1
        )
    return head


def _to_bytes(picture: np.ndarray) -> np.ndarray:
    return (picture * 255).clip(0, 255).astype(np.uint8)


def _stroke(points: np.ndarray, width: int) -> np.ndarray:
    line = np.zeros((CUT, CUT), np.uint8)
    cv2.polylines(line, [fixed(points)], False, (255,), width, cv2.LINE_AA, FRACTION_BITS)
    return line * np.float32(1 / 255)


def _push(head: Head, targets: np.ndarray, axis: int, backwards: bool = False) -> Head:
    """Moves each pixel to its target x (axis 0) or y (axis 1). In a fold, the earlier pixels hide the later."""
    lines, steps = targets.T if axis else targets, np.arange(CUT)
    if backwards:
        lines = np.minimum.accumulate(lines[:, ::-1], axis=1)[:, ::-1]
    sources = np.array([np.interp(steps, line, steps) for line in np.maximum.accumulate(lines, axis=1)], np.float32)
    maps = (COLUMNS, np.ascontiguousarray(sources.T)) if axis else (sources, ROWS)
    moved: dict[str, Any] = {
        name: cv2.remap(getattr(head, name), *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for name in ("picture", "person", "hair", "known")
    }
    return dataclasses.replace(head, **moved)


def _depth(mesh: np.ndarray) -> np.ndarray:
    """Pixels towards the camera, falling smoothly to nothing outside the face."""
    rim = mesh[landmarks.OUTLINE]
    beyond = rim[:, :2] + (rim[:, :2] - rim[:, :2].mean(axis=0)) * 0.6
    heights = np.append(np.percentile(rim[:, 2], 85) - mesh[:, 2], np.zeros(len(beyond)))
    grid = (COLUMNS[1::3, 1::3], ROWS[1::3, 1::3])
    coarse = griddata(np.vstack([mesh[:, :2], beyond]), heights, grid, fill_value=0).astype(np.float32)
    return blur(cv2.resize(coarse, (CUT, CUT)), 2.2)


def _reshape(random: Generator, head: Head) -> Head:
    """Other proportions and other expressions, as the gallery has few of either."""
    for axis, places in enumerate((COLUMNS, ROWS)):
        targets = places + 2.5 * noise(random, CUT, 6) + random.uniform(0, 1.5) * noise(random, CUT, 14)
        mesh = head.mesh.copy()
        x, y = np.rint(mesh[:, :2]).astype(int).T
        mesh[:, axis] += (targets - places)[y, x]
        head = dataclasses.replace(_push(head, targets, axis), mesh=mesh)
    return head


def _turn(head: Head, depth: np.ndarray, angle: float, axis: int) -> Head:
    squeeze, centre = np.cos(angle * 0.7), CUT / 2
    targets = centre + ((ROWS if axis else COLUMNS) - centre) * squeeze + (depth - 25) * np.sin(angle)
    mesh = head.mesh.copy()
    x, y = mesh[:, :2].astype(int).T
    mesh[:, 2] += (mesh[:, axis] - centre) * np.sin(angle)
    mesh[:, axis] = targets[y, x]
    return dataclasses.replace(_push(head, targets, axis, backwards=angle < 0), mesh=mesh)


def _drop_jaw(random: Generator, head: Head) -> Head:
    mesh = head.mesh.copy()
    left, right = mesh[landmarks.MOUTH_CORNERS, 0]
    gap = (mesh[landmarks.INNER_LOWER_LIP] + mesh[landmarks.INNER_UPPER_LIP]) / 2
    drop = random.uniform(5, 30)

    def fall(x: np.ndarray, below: np.ndarray) -> np.ndarray:
        across = (2 * x - left - right) / (right - left + 4 * below.clip(0, 40))
        return drop * np.sqrt((1 - across**2).clip(0)) * below.clip(0, 1)

    head = _push(head, ROWS + fall(COLUMNS, ROWS - np.interp(COLUMNS[0], gap[:, 0], gap[:, 1])), axis=1)
    below = mesh[:, 1] - np.interp(mesh[:, 0], gap[:, 0], gap[:, 1])
    below[landmarks.LIP_RINGS[:, 1:10]] = below[landmarks.LIP_RINGS[:, 1:10]].clip(1)
    below[landmarks.LIP_RINGS[:, 10:]] = 0
    mesh[:, 1] += fall(mesh[:, 0], below)

    upper, lower = mesh[landmarks.INNER_UPPER_LIP, :2], mesh[landmarks.INNER_LOWER_LIP, :2]
    inside = tint(np.ones((CUT, CUT), np.float32), np.array([1, 0.35, 0.35]) * random.uniform(0.02, 0.35))
    tongue = fill(CUT, np.vstack([lower, lower[::-1] - [0, drop * random.uniform(0.1, 0.9)]]))
    inside = over(inside, np.array([1, 0.48, 0.5]) * random.uniform(0.3, 0.85), blur(tongue, 2))
    for lip, reach in ((upper, random.uniform(-2, 8)), (lower[1:-1], -random.uniform(-4, 5))):
        teeth = fill(CUT, np.vstack([lip, lip[::-1] + np.array([0, reach])]))
        teeth *= 1 - 0.5 * np.sin(COLUMNS[0] * 0.6) ** 8
        inside = over(inside, np.array([1, 0.93, 0.82]) * random.uniform(0.5, 0.95), blur(teeth, 0.7))
    picture = over(head.picture * np.float32(1 / 255), inside, blur(fill(CUT, mesh[landmarks.MOUTH]), 0.8))
    return dataclasses.replace(head, picture=_to_bytes(picture), mesh=mesh)


def _beard(random: Generator, picture: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    points = mesh[(FULL_BEARD, FULL_BEARD, GOATEE, MOUSTACHE)[random.integers(4)], :2]
    points[:, 1] += (points[:, 1] - mesh[17, 1]).clip(0) * random.uniform(0, 1) ** 2 * 1.5
    bare = (
        blur(fill(CUT, mesh[landmarks.LIPS]), 1) * 1.3 + blur(fill(CUT, mesh[[91, 17, 321, 200]]), 3) * random.random()
    )
    region = blur(fill(CUT, points + random.normal(0, 1.2, points.shape)), random.uniform(1.5, 5)) * (1 - bare).clip(0)
    length = log_uniform(random, 1, 6)
    bristles = cv2.resize(random.standard_normal((int(CUT / length), CUT), np.float32), (CUT, CUT))
    bristles = cv2.remap(bristles, COLUMNS + 2.5 * noise(random, CUT, 24), ROWS, cv2.INTER_LINEAR)
    matte = (region * (random.uniform(0.4, 1.3) + 0.3 * bristles)).clip(0, 1)
    shade = 1 + random.uniform(0.1, 0.4) * np.roll(bristles, 40, axis=0) + 0.15 * noise(random, CUT, 20)
    light = blur(picture[..., 1].copy(), 5)
    return over(picture, tint(shade * (0.5 + light), hair_colour(random)), matte)


def _make_up(random: Generator, picture: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    lips = fill(CUT, mesh[landmarks.LIPS]) - fill(CUT, mesh[landmarks.MOUTH])
    lids = fill(CUT, *mesh[landmarks.EYE_RINGS[:, random.integers(1, 3)][:, AROUND_EYE]])
    eyes = fill(CUT, *mesh[landmarks.EYES])
    liner = sum(_stroke(mesh[ring[0, [0, *range(9, 16)]]], int(random.integers(1, 4))) for ring in landmarks.EYE_RINGS)
    lipstick = np.array([random.uniform(0.5, 1.3), random.uniform(0.1, 0.6), random.uniform(0.2, 0.9)])
    for region, colour in (
        (blur(lips, 0.7), lipstick),
        (blur(lids, 2) * (1 - eyes), random.uniform(0.3, 1) * random.uniform(0.7, 1.1, 3)),
        (blur(np.asarray(liner), 0.6), np.full(3, 0.1)),
        (blur(fill(CUT, *mesh[landmarks.BROWS]), 1.2), np.full(3, random.uniform(0.15, 0.7))),
        (blur(fill(CUT, mesh[[117, 101, 205, 123]], mesh[[346, 330, 425, 352]]), 6), np.array([1.05, 0.7, 0.8])),
    ):
        if random.random() < 0.6:
            picture = over(picture, tint(picture, colour), region.clip(0, 1) * random.uniform(0.5, 1))
    return picture


def _marks(random: Generator, picture: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    """Creases, moles and freckles."""
    dark = np.zeros((CUT, CUT), np.float32)
    for crease in CREASES:
        if random.random() < 0.5:
            dark += _stroke(mesh[crease, :2] + random.normal(0, 0.9, (len(crease), 2)), 1) * random.uniform(0.2, 0.7)
    for x, y, _ in mesh[random.integers(landmarks.COUNT, size=int(log_uniform(random, 1, 40)))]:
        cv2.circle(dark, (int(x), int(y)), int(random.integers(3)), (random.uniform(0.1, 0.7),), -1)
    dark = blur(dark, random.uniform(0.7, 1.4))
    return picture * (1 - tint(dark - 0.4 * np.roll(dark, 3, axis=0), np.array([0.8, 1, 1])))


def _close_eyes(random: Generator, picture: np.ndarray, mesh: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mesh = mesh.copy()
    for eye, rings in zip(landmarks.EYES, landmarks.EYE_RINGS, strict=True):
        x, y = mesh[rings[2], :2].astype(int).T
        lid = blur(np.maximum(fill(CUT, mesh[eye]), _stroke(mesh[eye], 3)), 1.2)
        picture = over(picture, np.median(picture[y, x], axis=0) * random.uniform(0.75, 1.1), lid)
        lashes = blur(_stroke(mesh[rings[0, :9]], int(random.integers(1, 4))), 0.9)
        picture = picture * rgb(1 - lashes * random.uniform(0.5, 0.9))
        mesh[rings[0, 9:]] = mesh[rings[0, 1:8]]
    return picture, mesh


def _side_light(random: Generator, picture: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """A lamp that follows the face's relief, and a fill of another colour."""
    down, across = np.gradient(depth)
    facing = (across * random.normal(0, 1) + down * random.normal(0, 0.5) + random.uniform(0, 0.5)) / np.sqrt(
        1 + across**2 + down**2
    )
    lit = (0.5 + facing * log_uniform(random, 0.5, 4)).clip(0, 1)
    lamp, ambient = np.exp(random.normal(0, random.choice([0.04, 0.3]), (2, 3)))
    return picture * (tint(lit, lamp * random.uniform(1, 1.4)) + tint(1 - lit, ambient * random.uniform(0.12, 0.8)))
