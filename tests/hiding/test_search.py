"""Faces that tracking misses are blurred all the same."""

import numpy as np
import pytest
from hiding.bareness import BLURRED, LEFT, RIGHT, SIZE, detail_left, hidden, pair, plate_of, pulling_faces

import facedouble
from facedouble import InputError
from facedouble.tracking.finder import Finder
from facedouble.tracking.stripes import without_stripes
from facedouble.tracking.track import numbers_in

from scenes import change_at, scene

WIDE, HOST = (960, 540), (0, (200, 300), 1.2)


def never_meshed(monkeypatch):
    monkeypatch.setattr(Finder, "newcomers", lambda *_: iter(()))


def test_a_small_face_on_one_frame_is_blurred_and_the_rest_is_left(tmp_path):
    guest = (780, 120)
    frames = [scene(WIDE, HOST)] * 26
    frames[13] = scene(WIDE, HOST, (2, guest, 0.45))
    report, before, after = hidden(tmp_path, frames)
    assert detail_left(before[13], after[13], guest, 0.45) < BLURRED
    assert [(one.cause, one.frames) for one in report.blurred] == [("detection", (8, 18))]
    assert [one.swapped for one in report.people] == [[(0, 25)]]
    assert np.array_equal(before[:, 300:, 500:], after[:, 300:, 500:])
    assert any("blurred on frames 8-18" in note for note in report.notes)


def test_a_face_that_crosses_the_frame_is_blurred_from_edge_to_edge(tmp_path, monkeypatch):
    never_meshed(monkeypatch)
    path = [(x, 130) for x in range(-20, 560, 20)]
    _, before, after = hidden(tmp_path, [scene(SIZE, (2, at, 0.7)) for at in path])
    assert max(detail_left(before[n], after[n], path[n], 0.7) for n in range(1, 28)) < BLURRED


def test_a_cutaway_of_one_frame_is_hidden(tmp_path):
    frames = [scene(SIZE, (0, LEFT, 1.1))] * 9
    frames[4] = scene(SIZE, (2, RIGHT, 1.4), backdrop=(9, 99, 9))
    _, before, after = hidden(tmp_path, frames, blur=True)
    assert detail_left(before[4], after[4], RIGHT, 1.4) < BLURRED


@pytest.mark.parametrize("x", [0, SIZE[0]])
def test_half_a_face_at_the_edge_is_blurred(x, tmp_path):
    _, before, after = hidden(tmp_path, [scene(SIZE, (0, (x, 130), 1.3))] * 4)
    assert detail_left(before[2], after[2], (x, 130), 1.3) < BLURRED


def striped(frame, slope):
    y, x = np.indices(frame.shape[:2])
    return np.where(((y + slope * x) % 28 < 14)[..., None], frame // 4, frame)


@pytest.mark.parametrize("slope", [0, 0.6])
def test_a_face_under_striped_shadow_is_blurred(slope, tmp_path):
    _, before, after = hidden(tmp_path, [striped(scene(SIZE, (0, LEFT, 1.3)), slope)] * 4)
    assert detail_left(before[2], after[2], LEFT, 1.3) < BLURRED


@pytest.mark.parametrize("slope", [0, 0.6, -2])
def test_stripes_are_taken_out_only_where_there_are_some(slope):
    plain = scene((192, 192), (0, (96, 96), 0.8))
    shaded = striped(plain, slope)
    errors = [
        np.abs(picture.astype(int) - plain)[40:-40, 40:-40].mean() for picture in (without_stripes(shaded), shaded)
    ]
    assert errors[0] < 0.5 * errors[1]
    assert without_stripes(plain) is None


def test_a_crowd_of_small_faces_at_every_roll_and_tone_is_blurred(tmp_path, monkeypatch):
    never_meshed(monkeypatch)
    places = [(x, y) for x in range(50, 500, 70) for y in (50, 130, 210)]
    heads = [(2 * (index % 2), at, 0.3, 47 * index) for index, at in enumerate(places)]
    report, (before,), (after,) = hidden(tmp_path, [scene(SIZE, *heads)])
    assert report.people == []
    assert max(detail_left(before, after, at, 0.3) for at in places) < BLURRED


def test_a_plate_with_no_face_is_refused(tmp_path):
    with pytest.raises(InputError, match="no face was found"):
        facedouble.hide(plate_of(tmp_path, [scene(SIZE)] * 3))


@pytest.mark.parametrize("who", [1, 2])
def test_a_reflection_is_hidden_with_its_owner(who, tmp_path):
    owner = (pulling_faces(scene((260, 260), (0, LEFT, 1.1)), LEFT, 5 * np.sin(n / 2)) for n in range(24))
    report, before, after = hidden(tmp_path, [np.hstack([one, one[:, ::-1] // 2]) for one in owner], who=who, blur=True)
    assert max(detail_left(before[9], after[9], at) for at in (LEFT, RIGHT)) < BLURRED
    assert any(f"Person {3 - who} is hidden out of caution: their face moves with" in note for note in report.notes)


def test_someone_beside_them_who_moves_otherwise_is_left_alone(tmp_path):
    frames = [pulling_faces(pulling_faces(pair(), LEFT, 5 * np.sin(n / 2)), RIGHT, 5 * np.cos(n)) for n in range(24)]
    report, before, after = hidden(tmp_path, frames, who=1, blur=True)
    assert (report.left_alone, change_at(before, after, RIGHT).max()) == ([2], 0)
    assert numbers_in(report.people[0].obscured) == set(range(24))


def test_in_a_still_only_a_recogniser_tells_a_neighbour_from_a_reflection(tmp_path, recogniser):
    report, *_ = hidden(tmp_path, [pair()], who=1, blur=True)
    assert report.left_alone == []
    assert any("too little movement to tell" in note for note in report.notes)
    assert hidden(tmp_path, [pair()], who=1, blur=True, recogniser=recogniser)[0].left_alone == [2]
    mirrored = np.hstack([pair()[:, :260], pair()[:, 259::-1]])
    assert hidden(tmp_path, [mirrored], who=1, blur=True, recogniser=recogniser)[0].left_alone == []
