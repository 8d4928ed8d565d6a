"""Jointed hands, rendered as a relief of spheres. Lengths are in centimetres, with the fingers pointing up."""

import cv2
import numpy as np
from drawing import blur, noise, rgb
from numpy.random import Generator
from scipy.spatial.transform import Rotation

SIDE = 224
PIXELS_PER_CM = 6
PALM = np.array([SIDE / 2, 88.0])  # where the knuckles' row lies in a sprite
# Per finger from the index on: its knuckle's x and y, its length and its radius.
FINGERS = ((-2.9, 0.1, 8.9, 0.98), (-0.9, -0.3, 9.8, 1.0), (1.0, 0.1, 9.1, 0.94), (2.8, 0.9, 7.3, 0.83))
PHALANGES = (0.47, 0.3, 0.23)
EMPTY = -100.0  # the relief where there is no hand

Bone = tuple[np.ndarray, np.ndarray, float, float]  # both ends, and the radius at each


def hand_sprite(random: Generator) -> np.ndarray:
    """uint8 RGBA, SIDE × SIDE. The colour is premultiplied, and 128 stands for the skin's own."""
    flesh, fingers = _skeleton(random)
    roll = random.normal(0, 0.75) + np.pi * (random.random() < 0.3)
    turn = Rotation.from_euler("yx", [roll, random.normal(0, 0.3)]).as_matrix()

    def project(point: np.ndarray) -> np.ndarray:
        return turn @ point * PIXELS_PER_CM + [*PALM, 0]

    relief = np.full((SIDE, SIDE), EMPTY, np.float32)
    for bone in flesh:
        _raise_bone(relief, project(bone[0]), project(bone[1]), *bone[2:])
    relief = np.where(relief > EMPTY, _smooth(relief, 2.5), EMPTY).astype(np.float32)
    creases, nails = np.zeros((2, SIDE, SIDE), np.uint8)
    for finger in fingers:
        for start, end, *radii in finger:
            start, end = project(start), project(end)
            _raise_bone(relief, start, end, *radii)
            step = (end - start)[:2] / (np.linalg.norm((end - start)[:2]) + 1e-3)
            for offset in random.normal(0, 1.8, 3):
                ends = start[:2] + step * offset + np.outer([-4, 4], [step[1], -step[0]])
                cv2.polylines(creases, [ends.astype(np.int32)], False, (int(random.integers(60, 255)),), 1, cv2.LINE_AA)
        if turn[2, 2] > 0.2:
            tip = (float(end[0]), float(end[1]))
            cv2.ellipse(nails, (tip, (9, 6.5), float(np.degrees(np.arctan2(step[1], step[0])))), (255,), -1)
    return _shade(random, relief, creases / np.float32(255), blur(nails / np.float32(255), 0.7))


def _skeleton(random: Generator) -> tuple[list[Bone], list[list[Bone]]]:
    girth, spread = random.uniform(0.85, 1.15), random.uniform(0, 1) ** 2 * 0.22 - 0.035
    grip = random.uniform(0, 0.4) if random.random() < 0.55 else random.uniform(0.4, 1.3)
    wrist = np.array([0, 8.5, 0])
    elbow = wrist + np.array([random.normal(0, 5), 18, random.normal(0, 3)])
    flesh: list[Bone] = [(wrist, elbow, 2.5 * girth, 3.8 * girth)]
    fingers = []
    pointing = random.random() < 0.15
    for number, (x, y, length, radius) in enumerate(FINGERS):
        knuckle = np.array([x, y, -0.08 * x * x])
        flesh.append((knuckle, wrist + np.array([x * 0.45, -1, 0]), 1.25 * girth, 1.8 * girth))
        bend = (1.3 if number else 0.1) if pointing else abs(grip + random.normal(0, 0.13))
        splay = (number - 1.3) * spread + random.normal(0, 0.035)
        fingers.append(_finger(knuckle, splay, bend, length, radius * girth))
    root = np.array([-2, 6.5, -0.8])
    thumb = _finger(root, -random.uniform(0.3, 1.1), random.uniform(0, 0.4), 10.5, 1.25 * girth)
    flesh.append((root, thumb[0][1], 1.9 * girth, 1.3 * girth))
    return flesh, [*fingers, thumb[1:]]


def _finger(joint: np.ndarray, splay: float, bend: float, length: float, radius: float) -> list[Bone]:
    bones = []
    for number, share in enumerate(PHALANGES):
        angle = bend * (number + 0.7)
        direction = np.array([np.sin(splay) * np.cos(angle), -np.cos(splay) * np.cos(angle), -np.sin(angle)])
        end = joint + direction * length * share
        bones.append((joint, end, radius * (1.04 - 0.09 * number), radius * (0.92 - 0.09 * number)))
        joint = end
    return bones


def _raise_bone(relief: np.ndarray, start: np.ndarray, end: np.ndarray, first: float, last: float) -> None:
    reach = max(first, last) * PIXELS_PER_CM + 1
    left, top = (np.minimum(start, end)[:2] - reach).clip(0, SIDE).astype(int)
    right, bottom = (np.maximum(start, end)[:2] + reach).clip(0, SIDE).astype(int)
    x, y, span = np.arange(left, right) - start[0], np.arange(top, bottom)[:, None] - start[1], end - start
    along = ((x * span[0] + y * span[1]) / (span[:2] @ span[:2] + 1e-3)).clip(0, 1)
    radius = (first + (last - first) * along) * PIXELS_PER_CM
    rise = radius**2 - (x - along * span[0]) ** 2 - (y - along * span[1]) ** 2
    part = relief[top:bottom, left:right]
    part[:] = np.maximum(part, np.where(rise > 0, start[2] + along * span[2] + np.sqrt(rise.clip(0)), EMPTY))


def _smooth(relief: np.ndarray, sigma: float) -> np.ndarray:
    solid = (relief > EMPTY).astype(np.float32)
    return blur(relief * solid, sigma) / (blur(solid, sigma) + 1e-5)


def _shade(random: Generator, relief: np.ndarray, creases: np.ndarray, nails: np.ndarray) -> np.ndarray:
    matte = blur((relief > EMPTY).astype(np.float32), 0.6)
    surface = _smooth(relief, random.uniform(0.6, 1.3))
    down, across = np.gradient(surface + 0.35 * noise(random, SIDE, 30))
    lamp = np.array([*random.normal(0, 0.55, 2), 1], np.float32)
    facing = (across * lamp[0] + down * lamp[1] + 1) / np.sqrt(1 + across**2 + down**2) / np.linalg.norm(lamp)
    facing = facing.clip(0)
    hollow = ((_smooth(relief, 3) - surface) / 2.5).clip(0, 1)
    ambient = random.uniform(0.25, 0.8)
    light = (ambient + (1.15 - ambient) * facing) * (1 - hollow * random.uniform(0.2, 0.75))
    light *= 1 - creases * random.uniform(0.03, 0.3)
    light *= 1 + 0.05 * noise(random, SIDE, 9) + random.uniform(0, 0.04) * noise(random, SIDE, 120)
    # Light that has passed through flesh is red, so shadows keep more of it.
    colour = np.dstack([light.clip(0) ** power for power in (random.uniform(0.75, 1), 1.05, 1.1)])
    colour[..., 1:] *= 1 + 0.03 * noise(random, SIDE, 14)[..., None]
    colour += rgb(facing**20 * random.uniform(0, 0.25))
    polish = random.uniform(0.1, 1.5, 3) if random.random() < 0.15 else random.uniform(1, 1.25) * np.array([1, 1, 1.08])
    colour *= 1 + rgb(nails) * (polish - 1)
    if random.random() < 0.3:
        colour[int(random.uniform(140, 175)) :] *= random.uniform(0.1, 1.5) * random.uniform(0.7, 1.3, 3)  # a sleeve
    return np.dstack([colour * rgb(matte) * 128, matte * 255]).clip(0, 255).astype(np.uint8)
