"""Tracks against footage whose true motion is known."""

import cv2
import numpy as np
import pytest
from skimage import data

from facedouble.media import open_plate, read_picture
from facedouble.surface import landmarks
from facedouble.tracking.recogniser import head_picture
from facedouble.tracking.stillness import is_picture

from scenes import MEDIA, finder, framed, needs_media, person, scene, turned_away, write_clip

SIZE = (480, 270)


@pytest.fixture
def analysed(tmp_path, workshop):
    def analyse(frames):
        return workshop.analyse(open_plate(write_clip(tmp_path / "shot.mp4", frames)), None)

    return analyse


def only_track(analysis):
    (one,) = analysis.people
    (track,) = one.tracks
    return track


def nose(track):
    return track.meshes[:][:, landmarks.NOSE_BRIDGE, :2]


def test_a_still_head_has_a_still_mesh_under_grain(analysed):
    random, still = np.random.default_rng(0), framed(person(0), SIZE, (240, 130), 1.5)
    track = only_track(
        analysed((still + random.normal(0, 4, still.shape)).clip(0, 255).astype("u1") for _ in range(30))
    )
    assert np.abs(np.diff(track.meshes[:][..., :2], axis=0)).mean() < 0.04


def test_a_fast_head_does_not_lag(analysed):
    path = [(240 + 150 * np.sin(number / 5), 130) for number in range(40)]  # up to 30 pixels a frame
    off = nose(only_track(analysed(scene(SIZE, (0, at, 1.2)) for at in path))) - path
    assert np.abs(off - off.mean(axis=0)).max() < 2


def test_a_face_is_followed_through_a_whole_turn_from_upside_down(analysed):
    rolls = 180 + 9 * np.arange(40)
    track = only_track(analysed(scene(SIZE, (0, (240, 135), 1.0, roll)) for roll in rolls))
    off = (track.pose.angles[:, 2] - rolls + 180) % 360 - 180
    assert len(track) == 40
    assert np.ptp(off) < 4


@pytest.mark.parametrize(("size", "zoom"), [((1920, 1080), 0.36), ((320, 320), 3.6)], ids=["32 pixels", "overflowing"])
def test_faces_of_any_size_are_found(analysed, size, zoom):
    at = (size[0] * 0.55, size[1] * 0.5)
    assert only_track(analysed(scene(size, (0, at, zoom)) for _ in range(4))).numbers == range(4)


def test_a_face_is_followed_from_the_edge_of_the_frame_to_the_other(analysed):
    path = np.array([(-100 + 12 * number, 130) for number in range(58)])
    analysis = analysed(scene(SIZE, (0, at, 1.0)) for at in path)
    track = only_track(analysis)
    showing = np.flatnonzero((path[:, 0] > -35) & (path[:, 0] < SIZE[0] + 35))
    off = nose(track)[showing - track.first] - path[showing]
    assert set(showing) <= set(track.numbers)
    assert np.abs(off - np.median(off, axis=0)).max() < 6
    assert analysis.people[0].doubtful == []


def test_blur_darkness_and_a_flash_are_bridged_and_are_no_cuts(analysed):
    frames = [scene(SIZE, (0, (200 + 2 * number, 130), 1.2)) for number in range(40)]
    frames[8:11] = [cv2.blur(frame, (45, 5)) for frame in frames[8:11]]
    frames[18:22] = [frame // 10 for frame in frames[18:22]]
    frames[30] = np.full_like(frames[30], 255)
    analysis = analysed(frames)
    assert analysis.shots == [(0, 39)]
    assert np.abs(np.diff(nose(only_track(analysis)), axis=0) - [2, 0]).max() < 2.5


def test_a_passing_object_does_not_push_the_mesh(analysed):
    frames = [scene(SIZE, (0, (240, 130), 1.5)) for _ in range(40)]
    for number, frame in enumerate(frames):
        frame[:, 100 + 6 * number : 145 + 6 * number] = data.coffee()[:270, 500:545]
    assert np.ptp(nose(only_track(analysed(frames))), axis=0).max() < 5


def test_a_cut_is_found_even_before_the_same_backdrop(analysed):
    one, other = scene(SIZE, (0, (240, 130), 1.3)), scene(SIZE, (2, (225, 140), 1.6, 8))
    analysis = analysed([one] * 10 + [other] * 10 + [one] * 10)
    assert analysis.shots == [(0, 9), (10, 19), (20, 29)]
    assert [each.frames for each in analysis.people] == [[(0, 9), (20, 29)], [(10, 19)]]


@needs_media
@pytest.mark.parametrize("length", [12, 30])
def test_a_dissolve_parts_two_people_whose_faces_are_in_one_place(analysed, length):
    one, other = (
        head_picture(frame := read_picture(MEDIA / "portraits" / name), finder().everyone(frame)[0].mesh)[::2, ::2]
        for name in ("man_age30_83.jpg", "woman_age44_06.jpg")
    )
    shares = np.clip((np.arange(length + 20) - 10) / length, 0, 1)
    first, second = analysed([cv2.addWeighted(one, 1 - share, other, share, 0) for share in shares]).people
    assert second.frames == [(first.frames[0][1] + 1, length + 19)] and not first.doubtful
    assert 0.25 < shares[second.frames[0][0]] < 0.65


@needs_media
def test_a_grimace_is_no_dissolve(workshop):
    assert len(workshop.analyse(open_plate(MEDIA / "clips" / "big_expressions_warm.mp4"), None).shots) == 1


def test_a_fade_is_no_dissolve(analysed):
    frame = scene(SIZE, (0, (240, 130), 1.3))
    analysis = analysed([(frame * light).astype("u1") for light in np.linspace(1, 0.1, 40)])
    assert analysis.shots == [(0, 39)] and len(only_track(analysis)) == 40


def test_two_who_change_places_between_set_ups_are_not_mixed_up(analysed):
    left, right = (130, 130), (350, 130)
    shots = scene(SIZE, (0, left, 1.2), (2, right, 1.2)), scene(SIZE, (2, left, 1.2), (0, right, 1.2))
    backdrop = np.full_like(shots[0], 200)
    analysis = analysed([frame for frame in (shots[0], backdrop, shots[1], backdrop, shots[0]) for _ in range(10)])
    assert [each.frames for each in analysis.people] == [[(0, 9), (40, 49)]] * 2 + [[(20, 29)]] * 2


def test_a_crowd_is_numbered_from_left_to_right(analysed):
    places = [(70 + 115 * column + 25 * row, 90 + 170 * row) for row in range(2) for column in range(7)]
    frames = (scene((900, 360), *((i % 4, (x + n, y), 0.55) for i, (x, y) in enumerate(places))) for n in range(6))
    people = analysed(frames).people
    assert [each.frames for each in people] == [[(0, 5)]] * 14
    assert [each.box.x + each.box.width / 2 for each in people] == pytest.approx(sorted(x for x, _ in places), abs=8)


def test_someone_who_leaves_and_returns_is_one_person(analysed):
    xs = [*range(240, 620, 20), *[900] * 30, *range(620, 220, -20)]
    (one,) = analysed(scene(SIZE, (0, (x, 130), 1.2)) for x in xs).people
    assert len(one.tracks) == 2
    assert one.doubtful == []


def test_a_face_that_vanishes_in_mid_frame_is_doubtful_from_then_on(analysed):
    frames = [scene(SIZE, (0, (240, 130), 1.0), backdrop=data.coffee()[:270, :480]) for _ in range(20)]
    (one,) = analysed(frames[:8] + [turned_away(frame, (240, 130)) for frame in frames[8:]]).people
    assert (one.frames, one.doubtful) == ([(0, 7)], [(8, 19)])


def test_a_poster_under_a_moving_camera_is_a_picture(analysed):
    analysis = analysed(scene(SIZE, (0, (200 + 2 * n, 130), 1.2 + n / 200, n / 5)) for n in range(45))
    assert is_picture(analysis.people[0], analysis)


@needs_media
@pytest.mark.parametrize("clip", ["talk_grey_curls_lowres.mpg", "indoor_camera_move.mp4"])
def test_a_quiet_actor_is_no_picture_and_blurred_clutter_is_no_face(workshop, clip):
    analysis = workshop.analyse(open_plate(MEDIA / "clips" / clip), None)
    assert [is_picture(each, analysis) for each in analysis.people] == [False]
