"""Clips that differ from each other by one known change."""

import functools

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial.transform import Rotation

from facedouble.surface import landmarks

import scenes

SIZE, AT, ZOOM = (320, 320), (160, 170), 1.7
_GRID = np.dstack(np.meshgrid(*map(np.arange, SIZE))).astype(np.float32)


def shown(person=0, at=AT, roll=0.0):
    return scenes.framed(scenes.person(person), SIZE, at, ZOOM, roll)


@functools.cache
def mesh():
    return scenes.mesh_of(shown())


def eye_distance():
    return float(landmarks.eye_distance(mesh()))


def _warped(shift):
    return cv2.remap(shown(), (_GRID - shift).astype(np.float32), None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)


def turned(yaw=0.0, pitch=0.0):
    """The picture carried along with its own mesh, as that turns in 3D by these degrees."""
    points = mesh()[: landmarks.SKIN_COUNT : 3]
    centre = points.mean(axis=0)
    moved = Rotation.from_euler("yx", [yaw, pitch], degrees=True).apply(points - centre) + centre
    coarse = cv2.resize(_GRID, (80, 80)).reshape(-1, 2)
    shift = RBFInterpolator(moved[:, :2], (moved - points)[:, :2], kernel="linear", smoothing=1)(coarse)
    return _warped(cv2.resize(shift.reshape(80, 80, 2), SIZE))


def pushed(points, moves, reach):
    """The picture around these landmarks moved by `moves`; those and `reach` are in eye distances."""
    shift = np.zeros_like(_GRID)
    for point, move in zip(points, moves, strict=True):
        step = np.array(move) * eye_distance()
        away = np.linalg.norm(_GRID - mesh()[point, :2] - step, axis=2) / (reach * eye_distance())
        shift += np.exp(-(away**3))[..., None] * step
    return _warped(shift)


def lit(gain):
    """`gain` is a number, a colour, or a function of eye distances right of the nose."""
    if callable(gain):
        gain = gain((_GRID[..., :1] - mesh()[landmarks.NOSE_TIP, 0]) / eye_distance())
    return (shown() * np.asarray(gain)).clip(0, 255).astype(np.uint8)


def blank():
    return np.full_like(shown(), 90)


def sequence(folder, frames, first=0):
    """Lossless, so that the known change is the only one."""
    folder.mkdir(parents=True)
    for number, frame in enumerate(frames, first):
        scenes.save(folder / f"{number:04d}.png", frame)
    return folder
