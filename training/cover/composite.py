"""Stacks a head, glasses, hair, hands and things into one labelled example."""

from dataclasses import dataclass

import camera
import cv2
import hair
import hands
import numpy as np
import things
from disguise import disguise
from drawing import blur, fill, log_uniform, over, placement, rgb, tint
from gallery import CUT, Head
from glasses import wear_glasses
from numpy.random import Generator

from facedouble.surface import landmarks
from facedouble.tracking.cover import SIDE
from facedouble.tracking.mesh_network import window_around
from facedouble.tracking.window import Window, transform

CHEEKS = [50, 101, 205, 280, 330, 425, 151, 195, 36, 266]
MIDDLE = np.full(2, (SIDE - 1) / 2)
ON_FACE_WEIGHT, OFF_FACE_WEIGHT = 1.4, 0.35  # of an object's pixels in the loss, where bare skin has 1

Layer = tuple[np.ndarray, np.ndarray]  # premultiplied paint, and its matte


@dataclass(frozen=True)
class Pools:
    heads: list[Head]
    wigs: list[Head]  # undisguised heads, whose hair is borrowed
    hands: list[np.ndarray]
    hair: list[np.ndarray]
    photos: list[np.ndarray]


@dataclass(frozen=True)
class Example:
    """Maps are float32, SIDE × SIDE."""

    picture: np.ndarray  # uint8 RGB
    mesh: np.ndarray  # as a tracker might have found it
    covered: np.ndarray
    glasses: np.ndarray
    weight: np.ndarray  # of `covered` in the loss
    face: np.ndarray
    kind: str  # of the front layer


def make_pools(random: Generator, heads: list[Head], disguises: int, sprites: int) -> Pools:
    return Pools(
        heads=[disguise(random, head) if number else head for head in heads for number in range(disguises)],
        wigs=[head for head in heads if head.hair.any()],
        hands=[hands.hand_sprite(random) for _ in range(sprites)],
        hair=[hair.hair_sprite(random) for _ in range(sprites // 2)],
        photos=[head.photo for head in heads] + things.stock_photos() * (1 + len(heads) // 50),
    )


def make_example(random: Generator, pools: Pools) -> Example:
    head = pools.heads[random.integers(len(pools.heads))]
    matrix, mesh = _framing(random, head)
    picture, covered, weight = (_warp(plane, matrix, True) for plane in (head.picture, head.hair, head.known))
    face = fill(SIDE, mesh[landmarks.OUTLINE])
    if random.random() < 0.3:
        person = np.maximum(blur(_warp(head.person, matrix, True), 0.8), face)
        picture = over(things.texture(random, pools.photos), picture, person)
    x, y = mesh[CHEEKS, :2].clip(0, SIDE - 1).astype(int).T
    skin = picture[y, x].mean(axis=0)
    glasses = np.zeros((SIDE, SIDE), np.float32)
    if random.random() < 0.33:
        picture, glasses = wear_glasses(random, picture, mesh)

    chances = {"wig": 0.1, "hair": 0.15, "thing": 0.27, "head": 0.07, "hand": 0.33}
    kinds = [kind for kind, chance in chances.items() if random.random() < chance]
    if "hand" in kinds and random.random() < 0.2:
        kinds.append("hand")
    for kind in kinds:
        paint, matte = _layer(random, kind, pools, mesh, skin)
        if random.random() < 0.8:
            shadow = cv2.blur(matte, (int(random.integers(3, 13)),) * 2)
            shadow = _warp_float(shadow, np.column_stack([np.eye(2), random.normal([0, 1.5], 2)]))
            picture = picture * rgb(1 - shadow * random.uniform(0.1, 0.65))
        picture = picture * rgb(1 - matte) + paint
        label = (matte * 2.5 - 0.5).clip(0, 1)
        covered, glasses = np.maximum(covered, label), glasses * (1 - label)
        weight += (np.maximum(face * ON_FACE_WEIGHT, OFF_FACE_WEIGHT) - weight) * label

    picture = camera.light(random, picture)
    if random.random() < 0.18:
        picture, covered, glasses, weight = _leave_frame(random, picture, covered, glasses, weight)
    hidden = float((covered * face).sum() / face.sum())
    found = _misplace(random, mesh, hidden)
    return Example(
        camera.record(random, picture), found, covered, glasses, weight, face, kinds[-1] if kinds else "none"
    )


def _warp(plane: np.ndarray, matrix: np.ndarray, extend: bool = False) -> np.ndarray:
    border = cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT
    return cv2.warpAffine(plane, matrix, (SIDE, SIDE), borderMode=border) * np.float32(1 / 255)


def _warp_float(plane: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(plane, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)


def _framing(random: Generator, head: Head) -> tuple[np.ndarray, np.ndarray]:
    exact = window_around(head.mesh)
    x, y = random.normal([exact.x, exact.y], 3)
    window = Window(x, y, exact.side * random.normal(1, 0.045), exact.roll + random.normal(0, 0.05))
    matrix, mesh = window.to_cut_out(SIDE), head.mesh.copy()
    matrix[0] *= random.normal(1, 0.05)
    matrix[0, 2] += MIDDLE[0] - matrix[0] @ [x, y, 1]
    if random.random() < 0.5:
        matrix[0] = np.array([0, 0, SIDE - 1]) - matrix[0]
    mesh[:, :2], mesh[:, 2] = transform(matrix, mesh), mesh[:, 2] * SIDE / window.side
    return matrix, mesh


def _layer(random: Generator, kind: str, pools: Pools, mesh: np.ndarray, skin: np.ndarray) -> Layer:
    if kind == "hand":
        paint, matte = _hand(random, pools, skin)
    elif kind == "head":
        paint, matte = _passer_by(random, pools, skin)
    elif kind == "wig":
        return _wig(random, pools)
    elif kind == "hair":
        return _locks(random, pools)
    else:
        matte = things.outline(random, mesh)
        paint = things.rounded(random, things.texture(random, pools.photos), matte) * rgb(matte)
    if random.random() < 0.25:
        kernel = camera.streak(random, 8.9)
        return cv2.filter2D(paint, -1, kernel), cv2.filter2D(matte, -1, kernel)
    sigma = log_uniform(random, 0.3, 1.1)
    return blur(paint, sigma), blur(matte, sigma)


def _hand(random: Generator, pools: Pools, skin: np.ndarray) -> Layer:
    angle = random.normal(0, 0.7) if random.random() < 0.7 else random.uniform(-np.pi, np.pi)
    scale = log_uniform(random, 0.7, 1.2)
    reach = np.array([np.sin(angle), -np.cos(angle)]) * random.uniform(0, 50) * scale
    knuckles = random.normal(MIDDLE + np.array([0, 16]), 20) - reach
    matrix = placement(hands.PALM, knuckles, scale, angle, random.random() < 0.5)
    sprite = _warp(pools.hands[random.integers(len(pools.hands))], matrix, True)
    colour = skin * np.exp(random.normal(0.03, 0.15) + random.normal(0, 0.03, 3))
    if random.random() < 0.2:
        colour = (colour + np.array([0.85, 0.62, 0.53]) * random.uniform(0.6, 1.1)) / 2  # palms are paler
    return tint(cv2.cvtColor(sprite, cv2.COLOR_RGBA2RGB), colour * 2), sprite[..., 3].copy()


def _passer_by(random: Generator, pools: Pools, skin: np.ndarray) -> Layer:
    other = pools.heads[random.integers(len(pools.heads))]
    centre = MIDDLE + np.array([random.choice([-1, 1]) * random.uniform(35, 85), random.normal(8, 16)])
    flip = random.random() < 0.5
    matrix = placement(np.full(2, CUT / 2), centre, random.uniform(0.6, 1), random.normal(0, 0.12), flip)
    matte = _warp(other.person, matrix)
    if random.random() < 0.25:  # split screens and pictures held up have straight edges
        matte = (np.sign(centre[0] - MIDDLE[0]) * (things.COLUMNS - centre[0]) + random.uniform(30, 55)).clip(0, 1)
    colour = np.ones(3)
    if random.random() < 0.5:  # both stand in the same light
        x, y = other.mesh[CHEEKS, :2].astype(int).T
        colour = ((skin + 0.02) / (other.picture[y, x].mean(axis=0) / 255 + 0.02)) ** 0.7
    return tint(_warp(other.picture, matrix, True), colour) * rgb(matte), matte


def _wig(random: Generator, pools: Pools) -> Layer:
    """Another head's hair, worn low or askew."""
    other = pools.wigs[random.integers(len(pools.wigs))]
    centre = MIDDLE + np.array([random.normal(0, 9), random.uniform(3, 24)])
    flip = random.random() < 0.5
    matrix = placement(np.full(2, CUT / 2), centre, random.uniform(0.6, 0.8), random.normal(0, 0.25), flip)
    matte = (blur(_warp(other.hair, matrix) * (_warp(other.known, matrix) > 0.3), 1.5) * 1.6 - 0.6).clip(0, 1)
    paint = _warp(other.picture, matrix, True)
    if random.random() < 0.4:
        shade = np.sqrt(paint[..., 1] + 0.01)
        paint = tint(shade * (matte.sum() + 1) / ((shade * matte).sum() + 1), hair.hair_colour(random))
    return paint * rgb(matte), matte


def _locks(random: Generator, pools: Pools) -> Layer:
    scale, centre = random.uniform(0.48, 0.58), random.normal(MIDDLE, 3)
    matrix = placement(np.full(2, hair.SIDE / 2), centre, scale, random.normal(0, 0.1), random.random() < 0.5)
    shade, matte = cv2.split(_warp(pools.hair[random.integers(len(pools.hair))], matrix))
    return tint(shade, hair.hair_colour(random) * 2), matte


def _leave_frame(random: Generator, *planes: np.ndarray) -> list[np.ndarray]:
    """Smears the edge of the frame outwards, as the window does. The last plane is the weight."""
    for quarter in np.flatnonzero(random.random(4) < [0.4, 0.3, 0.6, 0.3]).tolist():  # top, right, bottom, left
        depth = int(random.uniform(5, 42))
        for plane in planes:
            turned = np.rot90(plane, quarter)
            turned[:depth] = turned[depth]
        np.rot90(planes[-1], quarter)[:depth] *= 0.3
    return list(planes)


def _misplace(random: Generator, mesh: np.ndarray, hidden: float) -> np.ndarray:
    """A tracker's error: smooth across the face, and larger the more of it is hidden."""
    error = (0.5 + 5 * min(hidden, 0.4)) * log_uniform(random, 0.4, 2)
    waves = np.sin(mesh[:, :2] @ random.normal(0, 0.04, (2, 3)) + random.uniform(0, 7, 3))
    # Beside an upright object, the face is taken to be narrower or wider than it is.
    stretch = (mesh[:, :2] - MIDDLE) * random.normal(0, error * np.array([0.025, 0.012]))
    return mesh[:, :2] + stretch + waves @ random.normal(0, error * 0.8, (3, 2))
