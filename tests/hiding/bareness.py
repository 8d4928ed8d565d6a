"""Footage for `hide`, and how much of a face is left in its result."""

import cv2
import numpy as np

import facedouble

from scenes import frames_of, save, scene, write_clip

SIZE, LEFT, RIGHT = (520, 260), (130, 130), (390, 130)
BLURRED = 0.15  # of a face's detail


def pair():
    return scene(SIZE, (0, LEFT, 1.1), (2, RIGHT, 1.1))


def plate_of(folder, frames, name="in"):
    return save(folder / f"{name}.png", frames[0]) if len(frames) == 1 else write_clip(folder / f"{name}.mp4", frames)


def hidden(folder, frames, **options):
    """The report, and the frames before and after."""
    plate = plate_of(folder, frames)
    report = facedouble.hide(plate, lossless=True, overwrite=True, **options)
    return report, frames_of(plate), frames_of(report.output)


def detail_left(before, after, at, zoom=1.0):
    """The share of fine detail that is left over the eyes and mouth of a face at `at`, on one frame."""
    reach, (x, y) = round(30 * zoom), map(round, at)
    middle = np.s_[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach, 1]
    old, new = (cv2.Laplacian(cv2.blur(frame[middle].astype(np.float32), (3, 3)), -1) for frame in (before, after))
    return np.abs(new[1:-1, 1:-1]).mean() / np.abs(old[1:-1, 1:-1]).mean()


def pulling_faces(frame, at, amount):
    """The corners of the mouth of a face at `at` are raised by so many pixels."""
    y, x = np.indices(frame.shape[:2], np.float32)
    corners = np.exp(-((np.abs(x - at[0]) - 21) ** 2 / 150 + (y - at[1] - 25) ** 2 / 300))
    return cv2.remap(frame, x, y + np.float32(amount) * corners, cv2.INTER_LINEAR)
