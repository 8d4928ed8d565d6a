"""A sample's videos in memory, and the excerpts that are trained on."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facedouble.datasets.layout import DATA_SET, VIDEOS, Sample
from facedouble.errors import InputError

_TINT = 0.2  # the spread of a varied excerpt's log gain, in brightness and half of that in colour
_FASTEST = 4  # times the clip's speed, so that a short excerpt holds as much movement as a long one
_MOST_SHIFT = 1 / 16  # of the square


@dataclass(frozen=True)
class Footage:
    """Each is uint8, frames × size × size × 3."""

    input: np.ndarray
    truth: np.ndarray
    mask: np.ndarray
    pose: np.ndarray


@dataclass(frozen=True)
class Excerpt(Footage):
    portrait: np.ndarray  # any frame of the real clip
    portrait_pose: np.ndarray


def read_footage(data: Path, sample: Sample, size: int) -> Footage:
    return Footage(*(_read_video(sample.video(data, kind), sample.frames, size) for kind in VIDEOS))


def _read_video(file: Path, frames: int, size: int) -> np.ndarray:
    from facedouble.media import open_plate  # here, so that the trainer can be imported with PyTorch alone

    with contextlib.suppress(InputError):
        if len(video := [frame.view(frame.box, (size, size)) for frame in open_plate(file).frames()]) == frames:
            return np.stack(video)
    raise DATA_SET.damaged(file)


def excerpt_of(footage: Footage, frames: int, random: np.random.Generator, varied: bool = False) -> Excerpt:
    length, pace = len(footage.truth), 1
    if varied:
        pace = int(random.integers(min(_FASTEST, (length - 1) // (frames - 1)))) + 1
    numbers = random.integers(length - pace * (frames - 1)) + pace * np.arange(frames)
    # The frame for the portrait goes along at the end, so that it is varied with the rest.
    numbers = np.append(numbers[:: random.choice([1, -1]) if varied else 1], random.integers(length))
    videos = np.stack([getattr(footage, kind)[numbers] for kind in VIDEOS])
    swapped, truth, mask, pose = _varied(videos, random) if varied else videos
    return Excerpt(swapped[:-1], truth[:-1], mask[:-1], pose[:-1], truth[-1], pose[-1])


def _varied(videos: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Mirrored, shifted and tinted; and half the time the swap is the truth, which makes each face put in a person."""
    size = videos.shape[2]
    shifts = random.uniform(-_MOST_SHIFT, _MOST_SHIFT, 2) * size
    rows, columns = (np.arange(size) + shifts.round().astype(int)[:, None]).clip(0, size - 1)
    videos = videos.take(rows, axis=2).take(columns[:: random.choice([1, -1])], axis=3)
    gain = np.exp(_TINT * (random.normal() + random.normal(size=3) / 2)).astype(np.float32)
    videos[:2] = (videos[random.permutation(2)] * gain).clip(0, 255)
    return videos
