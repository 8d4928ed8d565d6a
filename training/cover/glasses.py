"""Spectacles fitted to a mesh. Lengths are in distances between the eyes."""

import cv2
import numpy as np
from drawing import FRACTION_BITS, blur, fill, fixed, log_uniform, noise, over, rgb, tint
from numpy.random import Generator

from facedouble.surface import landmarks

FINE = 3  # times the picture's resolution, as a wire rim is thinner than a pixel
RIM_POINTS = 32
# Black, tortoiseshell, gunmetal, silver and gold.
COLOURS = np.array([[0.05, 0.05, 0.05], [0.2, 0.11, 0.06], [0.28, 0.26, 0.25], [0.7, 0.7, 0.7], [0.65, 0.5, 0.3]])


def wear_glasses(random: Generator, picture: np.ndarray, mesh: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The picture, and the label of its frames and opaque lenses."""
    side = len(picture)
    lenses, fittings = _shape(random, mesh)
    style = random.choice(["wire", "plastic", "half", "rimless"], p=[0.42, 0.33, 0.15, 0.1])
    wire = style in ("wire", "rimless") or (style == "half" and random.random() < 0.6)
    width = (random.uniform(0.012, 0.04) if wire else random.uniform(0.04, 0.13)) * landmarks.eye_distance(mesh)
    upper = [lens[RIM_POINTS // 2 :] for lens in lenses]
    frames = _lines(side, fittings + {"half": upper, "rimless": []}.get(style, lenses), width)
    if style == "plastic" and random.random() < 0.5:
        frames = np.maximum(frames, _lines(side, upper + fittings[-2:], width * 1.5))

    glass = fill(side, *lenses)
    dark = random.random() < 0.16
    picture = _through_lenses(random, picture, glass, dark)
    if style in ("half", "rimless"):
        picture = picture * rgb(1 + _lines(side, lenses, 0.6) * random.uniform(-0.3, 0.3))
    shadow = np.roll(blur(frames, random.uniform(0.8, 2)), (random.integers(1, 6), random.integers(-2, 3)), (0, 1))
    picture = picture * rgb(1 - shadow * random.uniform(0, 0.5))

    colour = COLOURS[random.choice(5, p=[0.25, 0.2, 0.25, 0.15, 0.15] if wire else [0.5, 0.3, 0.1, 0.05, 0.05])]
    colour = random.random(3) if random.random() < 0.12 else colour * random.uniform(0.7, 1.3)
    gleam = (noise(random, side, 22) - 0.6).clip(0) * random.uniform(0, 0.7 if wire else 0.2)
    paint = tint(1 + 0.25 * noise(random, side, 14), colour) + rgb(gleam)
    if wire and random.random() < 0.3:  # polished metal mirrors the skin beside it
        paint = blur(picture, 2) * rgb(random.uniform(0.4, 0.7) + gleam * 2)
    label = (frames * (2.6 if wire else 1.6)).clip(0, 1)
    return over(picture, paint, frames * random.uniform(0.75, 1)), np.maximum(label, glass) if dark else label


def _shape(random: Generator, mesh: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """In pixels: both rims, and the bridge, pads and arms."""
    eyes = mesh[landmarks.EYE_CORNERS].mean(axis=1)
    across = eyes[1] - eyes[0]
    down = mesh[landmarks.CHIN] - mesh[landmarks.FOREHEAD]
    down = down - across * (down @ across) / (across @ across)
    down *= np.linalg.norm(across) / np.linalg.norm(down)
    forward = np.cross(down, across) / np.linalg.norm(across)
    forward *= -np.sign(forward[2])  # a mirrored mesh turns the cross product round
    origin = eyes.mean(axis=0) + down * random.normal(0.07, 0.055) + forward * random.uniform(0.2, 0.35)
    axes = np.array([across + down * random.normal(0, 0.015), down, forward])

    half_width, gap = random.uniform(0.33, 0.48), random.uniform(0.09, 0.17)
    half_height, squareness = half_width * random.uniform(0.45, 1), random.uniform(0.45, 1)
    angles = np.linspace(0, 2 * np.pi, RIM_POINTS + 1)
    x, y = (np.sign(wave) * np.abs(wave) ** squareness for wave in (np.cos(angles), np.sin(angles)))
    x, y = x * (1 - random.uniform(0, 0.16) * y), y * np.where(y < 0, random.uniform(0.7, 1), 1)
    x, y = gap + half_width * (1 + x), half_height * (y + random.normal(0, 0.07) * x)
    rim = np.column_stack([x, y, -0.12 * x**2])
    inner, outer = rim[RIM_POINTS // 2 + random.integers(3)], rim[RIM_POINTS - random.integers(3)]

    def place(points: list | np.ndarray, side: int) -> np.ndarray:
        return origin + (np.array(points) * [side, 1, 1]) @ axes

    arch = random.uniform(0, 0.06)
    pieces = [[inner, [inner[0] / 2, inner[1] - arch * 0.8, 0], [0, inner[1] - arch, 0]]]
    if random.random() < 0.15:
        pieces.append([rim[RIM_POINTS * 5 // 8 + 1], rim[RIM_POINTS * 5 // 8 + 1] * [0, 1, 1]])
    if random.random() < 0.4:
        pieces.append([[gap, 0, 0], [gap - 0.03, 0.12, -0.05]])
    fittings = [place(piece, side) for piece in pieces for side in (-1, 1)]
    for side, ear in ((-1, 127), (1, 356)):
        arm = place([outer, outer + np.array([0.09, 0, -0.05])], side)
        hidden = side * across[2] > 0.25 * np.linalg.norm(across)
        fittings.append(arm if hidden else np.vstack([arm, mesh[ear] + side * across * 0.06 - forward * 0.2]))
    return [place(rim, side)[:, :2] for side in (-1, 1)], fittings


def _lines(side: int, lines: list[np.ndarray], width: float) -> np.ndarray:
    fine = np.zeros((side * FINE, side * FINE), np.uint8)
    points = [fixed((line + 0.5) * FINE - 0.5) for line in lines]
    cv2.polylines(fine, points, False, (255,), max(1, round(width * FINE - 0.3)), cv2.LINE_8, FRACTION_BITS)
    return cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA) * np.float32(1 / 255)


def _through_lenses(random: Generator, picture: np.ndarray, glass: np.ndarray, dark: bool) -> np.ndarray:
    side = len(picture)
    seen = np.roll(picture, random.integers(-1, 2), axis=1)
    clarity = random.uniform(0, 0.1) if dark else random.uniform(0.8, 1.08)
    seen = tint(seen, clarity * random.uniform(0.95, 1.05, 3))
    if dark:
        seen += tint(1 + 0.4 * noise(random, side, 8), random.uniform(0.4, 1, 3) * log_uniform(random, 0.02, 0.4))
    if random.random() < 0.5:
        glare = ((noise(random, side, int(random.integers(8, 24))) - 0.7) * 3).clip(0, 1)
        seen += tint(glare, random.uniform(0.6, 1, 3) * random.uniform(0.05, 0.4))
    return over(picture, seen, glass)
