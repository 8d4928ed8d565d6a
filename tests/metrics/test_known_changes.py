"""Each metric moves by about the amount of a known change, and the others hold."""

import itertools
import math

import numpy as np
import pytest
from metrics import changes

import facedouble
from facedouble.metrics.geometry import EYEBALL_RADIUS
from facedouble.surface import landmarks

import scenes

# What still counts as holding: well under each metric's answer to its own change below.
STILL = {"expression": 0.035, "pose": 2.5, "shape": 0.018, "gaze": 2.5, "light": 0.06, "flicker": 0.03}


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    """Scores frames against a plate that holds still, with the plate's own face as the portrait."""
    folder, count = tmp_path_factory.mktemp("known"), itertools.count()
    own = scenes.save(folder / "face.png", changes.shown())

    def scored(*frames, plate=None, face=own, **options):
        frames = frames if len(frames) > 1 else frames * 2
        clips = (plate or [changes.shown()] * len(frames), frames)
        return facedouble.evaluate(*(changes.sequence(folder / str(next(count)), c) for c in clips), face, **options)

    return scored


def moved(score):
    return {key for key, limit in STILL.items() if score.values[key] > limit}


def test_an_untouched_plate_has_no_error(score):
    values = score(changes.shown()).values
    assert [values[key] for key in ("expression", "pose", "gaze", "light", "flicker", "lost_share")] == [0] * 6
    assert values["shape"] < 0.01


@pytest.mark.parametrize("degrees", [5, -12])
def test_rolling_the_head_is_a_pose_error_of_that_angle(score, degrees):
    found = score(changes.shown(roll=degrees))
    assert found.values["pose"] == pytest.approx(abs(degrees), abs=1)
    assert moved(found) == {"pose"}


@pytest.mark.parametrize("turn", [{"yaw": 10}, {"yaw": -10}, {"pitch": 10}])
def test_turning_the_face_in_3d_is_a_pose_error(score, turn):
    found = score(changes.turned(**turn))
    assert 5 < found.values["pose"] < 11  # a warped picture keeps its shadows and hair, so reads as less of a turn
    assert moved(found) == {"pose"}


def test_dimming_is_a_light_error_of_that_ratio(score):
    found = score(changes.lit(0.7))
    assert found.values["light"] == pytest.approx(-math.log(0.7), abs=0.04)
    assert moved(found) == {"light"}


def test_light_from_the_other_side_is_an_error_though_the_face_is_as_bright(score):
    left, right = (changes.lit(lambda x, side=side: np.exp(side * x.clip(-1.5, 1.5) - 0.3)) for side in (-0.2, 0.2))
    found = score(left, plate=[right] * 2)
    assert found.values["light"] == pytest.approx(0.4 * 0.6, abs=0.06)  # skin lies about 0.6 from the middle
    assert moved(found) == {"light"}


def test_moving_the_irises_is_a_gaze_error(score):
    found = score(changes.pushed(landmarks.IRISES[:, 0], [(0.06, 0)] * 2, reach=0.16))
    assert 0.3 < found.values["gaze"] / math.degrees(math.asin(0.06 / EYEBALL_RADIUS)) < 1.1  # the lids move too
    assert moved(found) == {"gaze"}


def test_lowering_the_corners_of_the_mouth_is_an_expression_error(score):
    found = score(changes.pushed(landmarks.MOUTH_CORNERS, [(0, 0.08)] * 2, reach=0.25))
    assert found.values["expression"] == pytest.approx(0.08, abs=0.025)
    assert moved(found) - {"shape"} == {"expression"}
    assert found.values["shape"] < 0.035


def test_a_wider_jaw_is_a_shape_error_unless_the_portrait_has_it(score, tmp_path):
    wide = changes.pushed([172, 397], [(-0.16, 0), (0.16, 0)], reach=0.6)
    found = score(wide)
    assert moved(found) - {"pose"} == {"shape"}
    assert found.values["pose"] < 4
    assert moved(score(wide, face=scenes.save(tmp_path / "wide.png", wide))) <= {"pose"}


def test_jitter_is_flicker_in_step_with_its_size(score):
    small, large = (score(changes.shown(), changes.shown(at=(160 + pixels, 170))) for pixels in (1, 2))
    assert 1.5 < large.values["flicker"] / small.values["flicker"] < 2.2
    assert moved(large) == {"flicker"}


def test_a_pulsing_brightness_is_flicker_of_that_ratio(score):
    found = score(changes.shown(), changes.lit(0.92), changes.shown())
    assert found.values["flicker"] == pytest.approx(-math.log(0.92), abs=0.015)
    assert moved(found) == {"flicker"}


def test_shuffling_frames_raises_vidd_and_flicker_but_not_likeness(score, recogniser):
    plate = [changes.turned(yaw) for yaw in np.linspace(-15, 15, 6)]
    shuffled = [plate[index] for index in (0, 5, 1, 4, 0, 5)]
    before, after = (score(*frames, plate=plate, recogniser=recogniser).values for frames in (plate, shuffled))
    assert after["vidd"] > 1.5 * before["vidd"]
    assert after["flicker"] > 0.1 > 0 == before["flicker"]
    assert after["id_similarity"] == pytest.approx(before["id_similarity"], abs=0.01)


def test_another_person_moves_identity_and_shape(score, recogniser, tmp_path):
    for number in (0, 2, 4):
        scenes.save(tmp_path / f"{number}.png", changes.shown(number))
    options = {"face": tmp_path / "4.png", "gallery": tmp_path, "recogniser": recogniser}
    right, unswapped, wrong = (score(changes.shown(number), **options).values for number in (4, 0, 2))
    assert right["id_similarity"] > 0.98 > 0.95 > max(unswapped["id_similarity"], wrong["id_similarity"])
    assert unswapped["actor_similarity"] > 0.98 > 0.95 > max(right["actor_similarity"], wrong["actor_similarity"])
    assert [each["id_retrieval"] for each in (right, unswapped, wrong)] == [1, 0, 0]
    assert right["shape"] < STILL["shape"] < min(unswapped["shape"], wrong["shape"])
    assert right["expression"] < 0.06
    assert right["pose"] < 5


def test_a_lost_frame_counts_against_every_metric(score, recogniser):
    whole = score(*[changes.shown()] * 4, recogniser=recogniser)
    holed = score(*[changes.shown()] * 3, changes.blank(), recogniser=recogniser)
    assert (holed.frames, holed.lost, holed.values["lost_share"]) == (4, [(3, 3)], 0.25)
    assert holed.values["id_similarity"] == pytest.approx(0.75 * whole.values["id_similarity"], abs=0.01)
    assert moved(holed) == set(STILL)
    assert holed.values["vidd"] > whole.values["vidd"] + 0.4


def test_frames_without_the_actor_are_not_scored(score):
    frames = [changes.shown()] * 4 + [changes.blank()] * 4
    found = score(*frames, plate=frames)
    assert (found.frames, found.lost) == (4, [])
