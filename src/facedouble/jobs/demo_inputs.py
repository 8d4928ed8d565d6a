"""Inputs that need no download and no committed photo: scikit-image's public-domain astronaut, set moving."""

from collections.abc import Iterator

import cv2
import numpy as np

_FACE = (223.0, 120.0)  # its middle, in the astronaut's picture


def astronaut() -> np.ndarray:
    """NASA's picture of Eileen Collins: uint8 RGB, 512 × 512."""
    from skimage import data

    return data.astronaut()


def framed(
    picture: np.ndarray, size: tuple[int, int], at: tuple[float, float], zoom: float, roll: float = 0.0
) -> np.ndarray:
    """A picture laid out like the astronaut's, with its face at `at` in a frame of `size`, rolled by some degrees."""
    scale = len(picture) / 512
    matrix = cv2.getRotationMatrix2D((_FACE[0] * scale, _FACE[1] * scale), -roll, zoom / scale)
    matrix[:, 2] += np.array(at) - np.array(_FACE) * scale
    return cv2.warpAffine(picture, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def moving_shot(frames: int = 75, size: tuple[int, int] = (960, 540)) -> Iterator[np.ndarray]:
    """A hand-held push-in, while a warm light swings across the face."""
    picture, (width, height) = astronaut(), size
    across = np.linspace(-1, 1, width, dtype=np.float32)[None, :, None]
    for number in range(frames):
        phase = 2 * np.pi * number / 75
        at = width * (0.5 + 0.06 * np.sin(phase)), height * (0.48 + 0.02 * np.sin(2 * phase))
        frame = framed(picture, size, at, height / 230 * (1.1 - 0.1 * np.cos(phase)), 6 * np.sin(phase))
        light = 0.92 + np.tanh(5 * across) * np.sin(phase) * np.array([0.2, 0.14, 0.04], np.float32)
        yield (frame * light).clip(0, 255).astype(np.uint8)
