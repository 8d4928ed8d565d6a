"""Fringes, curtains, curls and stray locks, drawn strand by strand around a face that fills the network's window."""

import cv2
import numpy as np
from drawing import FRACTION_BITS, blur, fixed, log_uniform, noise
from numpy.random import Generator

SIDE = 256
STEPS = 28  # points along a strand
# Black, dark brown, brown, auburn, blond, grey and white.
COLOURS = np.array([[0.07, 0.06, 0.06], [0.16, 0.11, 0.08], [0.33, 0.22, 0.14], [0.5, 0.25, 0.12],
                    [0.7, 0.56, 0.38], [0.5, 0.49, 0.46], [0.78, 0.76, 0.72]])  # fmt: skip


def hair_colour(random: Generator) -> np.ndarray:
    colour = COLOURS[random.choice(len(COLOURS), p=[0.2, 0.25, 0.15, 0.08, 0.12, 0.12, 0.08])]
    return colour * np.exp(random.normal(0, 0.15) + random.normal(0, 0.04, 3))


def hair_sprite(random: Generator) -> np.ndarray:
    """uint8, SIDE × SIDE × 2: shade (128 is the hair's own colour) times matte, and the matte."""
    sprite = np.zeros((SIDE, SIDE, 2), np.uint8)
    style = random.choice(["fringe", "curtain", "stray"], p=[0.45, 0.3, 0.25])
    curl = random.uniform(2, 7) if random.random() < 0.3 else random.uniform(0, 0.8)
    parting, sweep, reach = random.normal(128, 25), random.normal(0, 28), random.uniform(45, 100)
    for _ in range(random.integers(1, 6) if style == "stray" else random.integers(35, 90)):
        side, out = random.choice([-1, 1]), random.random()
        root = np.array([parting + side * out * 45, random.uniform(-10, 20)])
        if style == "fringe":
            x = 128 + side * out * 95
            tip = np.array([x + sweep, reach + random.normal(0, 7) + 90 * out**4 + sweep * (x - 128) / 110])
            bend = np.array([x + side * 12, 25])
        elif style == "curtain":
            x = 128 + side * (reach * 0.35 + 25 + 50 * out) + sweep * 0.6
            tip = np.array([x + random.normal(0, 8), random.uniform(150, 290)])
            bend, root[0] = np.array([x + side * 15, 50 - 45 * out]), parting
        else:
            tip, bend = random.uniform([50, 80], [206, 240]), random.uniform([40, 30], [216, 110])
        _draw_lock(random, sprite, np.array([root, bend, tip]), curl)
    shade = sprite[..., 0] * (1 + 0.18 * noise(random, SIDE, 7) + 0.08 * noise(random, SIDE, 60))
    return blur(np.dstack([shade, sprite[..., 1]]), 0.6).clip(0, 255).astype(np.uint8)


def _draw_lock(random: Generator, sprite: np.ndarray, controls: np.ndarray, curl: float) -> None:
    along = np.linspace(0, 1, STEPS)[:, None]
    spine = (1 - along) ** 2 * controls[0] + 2 * along * (1 - along) * controls[1] + along**2 * controls[2]
    phase = along * random.uniform(12, 40) + random.uniform(0, 7)
    spine += curl * np.hstack([np.cos(phase), np.sin(phase)])
    count, width = int(random.integers(5, 16)), log_uniform(random, 1.2, 5)
    strands = spine + random.normal(0, width, (count, 1, 2)) * (1.2 - along * random.uniform(0, 1))
    strands += random.normal(0, 0.15 + curl * 0.12, strands.shape).cumsum(axis=1)
    tone = random.normal(128, 18)
    for strand in fixed(strands):
        end = STEPS - int(random.integers(5))
        cv2.polylines(sprite, [strand[:end]], False, (random.normal(tone, 28), 255), 1, cv2.LINE_AA, FRACTION_BITS)
