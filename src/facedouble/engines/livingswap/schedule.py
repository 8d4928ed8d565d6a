"""Temporal stitching (section B) for any length and any keyframe spacing, decided as the frames stream past.

A chunk starts on the last frame of the chunk before it, and ends on a keyframe of its own.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import TypeVar

import numpy as np

from facedouble.engines.livingswap.presets import TIME_STRIDE

T = TypeVar("T")


class Anchor(IntEnum):
    """How good a frame is to end a chunk on. Every frame can be one, since the per-frame editor swaps them all."""

    ANY = 0
    CHOSEN = 1  # by section D's rule or by a fixed interval; passed over when they are too near
    SUPPLIED = 2  # by an artist or another editor; never passed over


def chunks(frames: Iterable[T], anchor: Callable[[T], Anchor], longest: int) -> Iterator[list[T]]:
    """Runs of at most `longest` frames, each but the first opening with the last frame of the one before."""
    stream = iter(frames)
    held = list(itertools.islice(stream, longest + 1))  # one more than fits, to know whether the shot ends here
    while held:
        end = _end([anchor(frame) for frame in held], longest)
        yield held[: end + 1]
        if end == len(held) - 1:
            return
        held = held[end:] + list(itertools.islice(stream, end))


def _end(anchors: list[Anchor], longest: int) -> int:
    reach = range(1, min(len(anchors), longest))
    if supplied := [index for index in reach if anchors[index] == Anchor.SUPPLIED]:
        return supplied[0]
    if len(anchors) <= longest:
        return len(anchors) - 1
    # A chosen keyframe is worth a shorter chunk, but not one that doubles the work.
    return max((index for index in reach[len(reach) // 2 :] if anchors[index] == Anchor.CHOSEN), default=reach[-1])


def stretch(count: int, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """Slows a short chunk to 4k + 1 frames by repeating frames, with its keyframes still at the two ends.

    It goes as near the trained length as it can, short of giving a frame more than one latent frame.
    Returns the frame that each place shows, and the place from which each frame is taken back.
    """
    length = min(longest, TIME_STRIDE * (count - 1) + 1)
    shown = np.linspace(0, count - 1, length).round().astype(int)
    return shown, np.linspace(0, length - 1, count).round().astype(int)
