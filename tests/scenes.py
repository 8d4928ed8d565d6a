"""Makes people and footage for the tests, from the public-domain astronaut and synthetic faces."""

import functools
import importlib.util
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest

import facedouble
from facedouble.jobs.demo_inputs import astronaut, framed, moving_shot
from facedouble.media import frame_from_array, open_plate, write_picture
from facedouble.media.clips import RATE, write_clip
from facedouble.tracking.finder import Finder
from facedouble.tracking.recogniser import embed

__all__ = ["RATE", "framed", "moving_shot", "write_clip"]

MEDIA = Path(__file__).parents[2] / "shared" / "media"
needs_media = pytest.mark.skipif(not MEDIA.is_dir(), reason="the sample footage in ../shared/media is absent")

_TINTS = [(1, 1, 1), (1, 0.93, 0.85), (0.62, 0.5, 0.42), (0.9, 0.78, 0.6)]


def save(path, rgb):
    write_picture(path, rgb)
    return path


def frames_of(path):
    """uint8 RGB, frames × h × w × 3."""
    return np.stack([frame.view(frame.box, (frame.width, frame.height)) for frame in open_plate(path).frames()])


@functools.cache
def person(number):
    """1024 × 1024, laid out like the astronaut (number 0); the others have a synthetic face and another skin tone."""
    picture = cv2.resize(astronaut(), (1024, 1024), interpolation=cv2.INTER_CUBIC)
    if not number:
        return picture
    with tempfile.TemporaryDirectory() as folder:
        swapped = facedouble.swap(save(Path(folder, "in.png"), picture), f"synthetic:{100 + number}").output
        return (frames_of(swapped)[0] * np.array(_TINTS[number % len(_TINTS)])).astype(np.uint8)


def scene(size, *heads, backdrop=(70, 90, 110)):
    """One frame with these heads, the last in front. Each is (person, (x, y), zoom) and perhaps a roll in degrees."""
    frame = np.full((size[1], size[0], 3), backdrop, np.float32)
    oval = cv2.ellipse(np.zeros((512, 512), np.float32), (225, 105), (76, 96), 0, 0, 360, 1, -1)
    for number, at, zoom, *roll in heads:
        picture = person(number) if zoom > 1 else cv2.pyrDown(person(number))
        frame += (framed(picture, size, at, zoom, *roll) - frame) * framed(oval, size, at, zoom, *roll)[..., None]
    return frame.clip(0, 255).astype(np.uint8)


def turned_away(frame, at, zoom=1.0):
    """The frame with hair where the face at `at` was."""
    hair = cv2.resize(astronaut()[25:75, 195:265], None, None, 1.6 * zoom, 2.6 * zoom)
    height, width = hair.shape[:2]
    oval = cv2.ellipse(np.zeros((height, width), np.uint8), ((width / 2, height / 2), (width, height), 0), 1, -1)
    top, left = round(at[1] - height / 2), round(at[0] - width / 2)
    frame = frame.copy()
    frame[top : top + height, left : left + width][oval > 0] = hair[oval > 0]
    return frame


def change_at(before, after, at, zoom=1.0):
    """The mean change, in 8-bit levels, over the middle of a face at `at`; one figure a frame."""
    reach = round(30 * zoom)
    x, y = round(at[0]), round(at[1])
    around = np.s_[..., max(y - reach, 0) : y + reach, max(x - reach, 0) : max(x + reach, 0), :]
    return np.abs(after[around].astype(int) - before[around]).mean(axis=(-3, -2, -1))


class DlibRecogniser:
    """dlib's ResNet behind the product's interface."""

    name = "dlib"
    same_person = 0.94  # its descriptors share a large mean, so all cosines are high
    margin = 0.03

    def __init__(self):
        import dlib

        models = Path(importlib.util.find_spec("face_recognition_models").submodule_search_locations[0], "models")
        self._points = dlib.shape_predictor(str(models / "shape_predictor_5_face_landmarks.dat"))
        self._network = dlib.face_recognition_model_v1(str(models / "dlib_face_recognition_resnet_model_v1.dat"))
        self._box = dlib.rectangle(27, 52, 197, 222)

    def __call__(self, picture):
        picture = cv2.resize(picture, (224, 224), interpolation=cv2.INTER_CUBIC)
        return np.array(self._network.compute_face_descriptor(picture, self._points(picture, self._box)))


@functools.cache
def finder():
    return Finder()


def mesh_of(rgb):
    return finder().everyone(frame_from_array(rgb))[0].mesh


def identity(recogniser, rgb):
    """The unit embedding of the largest face."""
    return embed(recogniser, frame_from_array(rgb), mesh_of(rgb))


def is_red(detector, rgb):
    """Stands in for the guard's detector."""
    return float(rgb[:4, :4, 0].mean() > 200 > 2 * rgb[:4, :4, 1].mean())


def reddened(picture):
    picture = picture.copy()
    picture[:40, :40] = (255, 0, 0)
    return picture
