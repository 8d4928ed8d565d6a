"""Arbitrary objects: an outline filled with a flat colour, a pattern or a piece of a photograph."""

import cv2
import numpy as np
import skimage.data
from drawing import blur, fill, log_uniform, noise, placement, rgb, tint
from numpy.random import Generator

from facedouble.tracking.cover import SIDE

STOCK = ("brick", "chelsea", "coffee", "coins", "grass", "gravel", "immunohistochemistry", "page", "rocket", "text")
ROWS, COLUMNS = np.indices((SIDE, SIDE), np.float32)
MASK = [234, 116, 100, 6, 329, 345, 454, 361, 397, 379, 152, 150, 172, 132]


def stock_photos() -> list[np.ndarray]:
    photos = [getattr(skimage.data, name)() for name in STOCK]
    return [photo if photo.ndim == 3 else np.dstack([photo] * 3) for photo in photos]


def texture(random: Generator, photos: list[np.ndarray]) -> np.ndarray:
    kind = random.random()
    if kind < 0.55:
        photo = photos[random.integers(len(photos))]
        height, width = photo.shape[:2]
        # The lower part of a portrait holds its clothes and arms.
        source = random.uniform([0, height * (0.75 if random.random() < 0.7 else 0)], [width, height])
        matrix = placement(source, np.full(2, SIDE / 2), log_uniform(random, 0.6, 2.5), random.uniform(0, 7))
        piece = cv2.warpAffine(photo, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT) * np.float32(1 / 255)
        return cv2.transform(piece, np.eye(3)[random.permutation(3)]) if random.random() < 0.2 else piece
    colour = (random.random(3) * (vivid := random.random()) + random.random() * (1 - vivid)) ** random.uniform(0.6, 2)
    shade = 1 + noise(random, SIDE, 4) * random.uniform(0, 0.2) + noise(random, SIDE, 64) * random.uniform(0, 0.3) ** 2
    if kind < 0.85:
        return tint(shade, colour)
    if kind < 0.92:
        return (0.5 + noise(random, SIDE, int(log_uniform(random, 3, 30)), 3) * random.uniform(0.1, 0.6)).clip(0, 1)
    phase = (ROWS * random.normal() + COLUMNS * random.normal() + 5 * noise(random, SIDE, 4)) * random.uniform(0.1, 0.8)
    stripes = (0.5 + np.sin(phase) * random.uniform(0.1, 2)).clip(0, 1)
    return tint(stripes * shade, colour) + tint(1 - stripes, random.random(3))


def outline(random: Generator, mesh: np.ndarray) -> np.ndarray:
    """The matte of a bar, slab, blob, microphone, mask, scarf or hat."""
    kind = random.choice(["bar", "slab", "blob", "microphone", "mask", "band"], p=[0.22, 0.2, 0.26, 0.1, 0.08, 0.14])
    centre, angle = random.normal(SIDE / 2 + np.array([0, 8]), 24), random.uniform(0, 2 * np.pi)
    if random.random() < 0.3:
        angle = random.integers(4) * np.pi / 2 + random.normal(0, 0.08)
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    turns = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    if kind == "bar":
        start = np.array([random.choice([0, SIDE * 0.9]), 0])
        return fill(SIDE, centre + (square * [SIDE, log_uniform(random, 1.3, 20)] + start) @ axes)
    if kind == "slab":
        size = random.uniform(12, 70, 2)
        corners = square * size + random.normal(0, 3, (4, 2))
        return fill(SIDE, centre + (corners + np.array([size[0] * 0.7, 0])) @ axes)
    if kind == "blob":
        radii = 1 + sum(random.normal(0, 0.3 / n) * np.sin(n * turns + random.uniform(0, 7)) for n in range(2, 7))
        return fill(SIDE, centre + (circle * np.reshape(radii, (-1, 1)) * random.uniform(8, 36, 2)) @ axes)
    if kind == "microphone":
        centre, radius = mesh[14, :2] + random.normal([0, 8], 11), random.uniform(6, 17)
        handle = (square + np.array([1, 0])) * [SIDE / 2, radius * random.uniform(0.2, 0.7)]
        return fill(SIDE, centre + circle * radius, centre + handle @ (axes if axes[0, 1] > 0 else -axes))
    if kind == "mask":
        corners = mesh[MASK, :2] + random.normal(0, 1.5, (len(MASK), 2))
        corners[:7, 1] += random.uniform(0, 1) ** 2 * 22
        return (blur(fill(SIDE, corners), 2.5) * 8 - 2).clip(0, 1)
    edge = random.normal(0, 0.15) * (COLUMNS - SIDE / 2) + random.normal(0.003, 0.005) * (COLUMNS - SIDE / 2) ** 2
    if random.random() < 0.6:
        return (edge + random.uniform(22, 46) - ROWS).clip(0, 1)
    return (ROWS - edge - random.uniform(65, 102)).clip(0, 1)


def rounded(random: Generator, paint: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """Shades the paint towards the matte's edges, as on a solid."""
    inside = np.roll(cv2.blur(matte, (9, 9)), random.integers(-2, 3, 2), (0, 1))
    return paint * rgb(1 - (1 - inside) * random.uniform(-0.2, 0.9))
