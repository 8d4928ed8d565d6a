"""Scenes cut from real footage, where the sample footage is at hand."""

import itertools

import cv2
import numpy as np
import pytest

import facedouble
from facedouble.media import open_plate

from scenes import MEDIA, frames_of, needs_media, write_clip

pytestmark = needs_media
PORTRAIT = MEDIA / "portraits" / "man_age30_83.jpg"


def heads(name, count):
    frames = itertools.islice(open_plate(MEDIA / "clips" / name).frames(), count)
    return [frame.view(frame.box, (240, 240)) for frame in frames]


@pytest.fixture(scope="module")
def two():
    return heads("studio_mouth_wide.mp4", 40), heads("big_expressions_warm.mp4", 40)


def changes(clip, **options):
    report = facedouble.swap(clip, PORTRAIT, lossless=True, **options)
    return report, np.abs(frames_of(report.output).astype(int) - frames_of(clip)).max(axis=3)


def test_choosing_one_person_changes_both_their_shots_and_not_the_one_between(two, recogniser, tmp_path):
    a, b = two
    _, change = changes(write_clip(tmp_path / "in.mp4", a[:12] + b[:12] + a[12:24]), who=1, recogniser=recogniser)
    assert (change.mean(axis=(1, 2)) > 1).tolist() == [True] * 12 + [False] * 12 + [True] * 12
    assert not change[12:24].any()


def test_the_swap_goes_behind_someone_crossing_and_comes_back(two, tmp_path):
    frames, fronts = np.full((2, 40, 300, 720, 3), 80, np.uint8)
    for number, (a, b) in enumerate(zip(*two, strict=True)):
        frames[number, :240, 12 * number :][:, :240] = a
        frames[number, 60:, 480 - 12 * number :][:, :240] = b
        fronts[number, 62:, 482 - 12 * number :][:, :236] = 0
    report, change = changes(write_clip(tmp_path / "in.mp4", frames), who=1)
    assert report.left_alone == [2]
    assert (change[fronts[..., 0] == 0] > 10).mean() < 0.002
    assert all(change[number].mean() > 0.2 for number in (*range(15), *range(26, 40)))


def test_real_expressions_are_not_taken_for_something_in_front(tmp_path):
    frames = heads("big_expressions_warm.mp4", 150)
    _, change = changes(write_clip(tmp_path / "in.mp4", frames))
    untouched = [cv2.erode((one[100:190, 95:165] == 0).astype(np.uint8), np.ones((5, 5))).mean() for one in change]
    assert max(untouched) < 0.1
