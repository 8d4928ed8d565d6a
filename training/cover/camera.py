"""What light, lens, sensor and codec do to a picture."""

import cv2
import numpy as np
from drawing import blur, log_uniform, noise, rgb, tint
from numpy.random import Generator

LUMA = np.array([0.299, 0.587, 0.114])


def light(random: Generator, picture: np.ndarray) -> np.ndarray:
    """Cast shadows, pools of coloured light and gleams."""
    side = len(picture)
    if random.random() < 0.25:
        shadow = (0.5 + noise(random, side, int(random.integers(2, 7))) * log_uniform(random, 0.7, 8)).clip(0, 1)
        depth = random.uniform(0.2, 0.7)
        picture = picture * (1 + depth / 3 - tint(shadow, depth * random.uniform(0.9, 1.1, 3)))
    if random.random() < 0.2:
        picture = picture * (1 + noise(random, side, 3, 3) * random.uniform(0.05, 0.25)).clip(0.2)
    if random.random() < 0.12:
        green = picture[..., 1]
        gleam = (green - green[side // 3 : -side // 3, side // 3 : -side // 3].mean()).clip(0)
        picture = picture + rgb(gleam * random.uniform(0.3, 1.5))
    return picture


def streak(random: Generator, longest: float) -> np.ndarray:
    """A kernel of motion blur."""
    kernel = np.zeros((9, 9), np.float32)
    angle, steps = random.uniform(0, np.pi), np.linspace(-0.5, 0.5, 17) * random.uniform(2, longest)
    np.add.at(kernel, tuple(np.rint(4 + np.outer([np.sin(angle), np.cos(angle)], steps)).astype(int)), 1 / len(steps))
    return kernel


def record(random: Generator, picture: np.ndarray) -> np.ndarray:
    """As uint8."""
    side = len(picture)
    saturation = 0.0 if random.random() < 0.1 else log_uniform(random, 0.35, 1.45)
    cast = np.exp(random.normal(0, 0.3 if random.random() < 0.25 else 0.06, 3)) if saturation else np.ones(3)
    gain = log_uniform(random, 0.15, 0.7) if random.random() < 0.15 else random.uniform(0.7, 1.3)
    mixing = (saturation * np.eye(3) + (1 - saturation) * LUMA) * (cast / cast.mean() * gain * 255)[:, None]
    recorded = cv2.convertScaleAbs(np.maximum(cv2.transform(picture, mixing), 0))
    veil = random.uniform(0, 0.25) * gain if random.random() < 0.3 else 0
    curve = veil + (1 - veil) * np.linspace(0, 1, 256) ** log_uniform(random, 0.6, 1.4)
    recorded = cv2.LUT(recorded, (curve * 255).astype(np.uint8))

    if random.random() < 0.12:
        recorded = cv2.filter2D(recorded, -1, streak(random, 7))
    if random.random() < 0.25:
        recorded = blur(recorded, random.uniform(0.4, 1.3))
    elif random.random() < 0.25:
        recorded = cv2.addWeighted(recorded, 1.8, blur(recorded, 1), -0.8, 0)
    if random.random() < 0.3:
        small = int(random.uniform(42, 110))  # a face of 28 pixels and up
        recorded = cv2.resize(recorded, (small, small), interpolation=cv2.INTER_AREA)
    if random.random() < 0.3:
        grain = rgb(random.standard_normal(recorded.shape[:2], np.float32) * random.uniform(1, 8) * gain**0.5)
        recorded = (recorded + grain).clip(0, 255).astype(np.uint8)
    if random.random() < 0.35:
        _, coded = cv2.imencode(".jpg", recorded, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 90))])
        recorded = np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR))
    return cv2.resize(recorded, (side, side))
