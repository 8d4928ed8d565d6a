import csv
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm
from scipy.spatial.transform import Rotation

from facedouble.metrics import geometry
from facedouble.metrics.bench.export import as_csv
from facedouble.metrics.bench.pairing import by_lot
from facedouble.metrics.bench.tables import average_ranks, interval
from facedouble.metrics.catalogue import OF_A_FRAME
from facedouble.metrics.frechet import frechet_distance
from facedouble.metrics.geometry import Head
from facedouble.metrics.protocols import spread
from facedouble.surface import landmarks
from facedouble.surface.atlas import atlas

seeds = st.integers(0, 2**32)


@given(seeds, st.floats(0, 170), st.floats(10, 500))
def test_a_rigid_move_is_a_pose_error_of_its_angle_and_nothing_else(seed, degrees, scale):
    axis, place = np.random.default_rng(seed).normal(size=(2, 3))
    turn = Rotation.from_rotvec(axis / np.linalg.norm(axis) * degrees, degrees=True)
    one, other = Head.of(atlas().shape), Head.of(turn.apply(atlas().shape.copy()) * scale + place * 100)
    assert geometry.pose_error(one, other) == pytest.approx(degrees, abs=1e-3)
    assert geometry.gaze_error(one, other) + geometry.shape_error(one.shape, other.shape) < 1e-4
    assert other.expression == pytest.approx(one.expression, abs=1e-6)


@given(st.floats(-30, 30))
def test_turning_the_eyeballs_is_a_gaze_error_of_that_angle(degrees):
    mesh = atlas().shape.copy()
    mesh[landmarks.IRISES, 0] += geometry.EYEBALL_RADIUS * np.sin(np.radians(degrees))
    assert geometry.gaze_error(Head.of(atlas().shape), Head.of(mesh)) == pytest.approx(abs(degrees), abs=1)


def test_the_portraits_own_eyes_and_brows_are_no_expression_error_but_a_frozen_face_is():
    actor = np.array([[0, 0, 0.16, 0.16, 0.35]] * 3 + [[0, 0, 0, 0, 0.35], [0, 0, 0.16, 0.16, 0.4]])
    portrait = np.array([0.01, 0, 0.12, 0.12, 0.27])
    faithful = actor * [1, 1, 0.75, 0.75, 1] - [0, 0, 0, 0, 0.08]
    assert geometry.expression_errors(actor, faithful, portrait) == pytest.approx([0] * 5)
    assert geometry.expression_errors(actor, faithful[[0] * 5], portrait) == pytest.approx([0, 0, 0, 0.17, 0.05], 0.01)
    assert geometry.expression_errors(actor, actor + np.eye(5)[4] * 0.08, portrait) == pytest.approx([0.08] * 5)


@given(st.sampled_from(OF_A_FRAME), st.lists(st.floats(-1, 200), min_size=1), st.floats(0, 1))
def test_lost_frames_never_improve_a_score(metric, measured, share):
    assert metric.sign * (metric.pooled(np.array(measured), share) - np.mean(measured)) >= -1e-9


@given(seeds)
def test_the_frechet_distance_is_the_textbook_one(seed):
    random = np.random.default_rng(seed)
    these, those = random.normal(size=(30, 4)), random.normal(1, size=(20, 4)) @ random.normal(size=(4, 4))
    one, other = np.cov(these.T), np.cov(those.T)
    textbook = np.square(these.mean(0) - those.mean(0)).sum() + np.trace(one + other - 2 * sqrtm(one @ other).real)
    assert frechet_distance(these, those) == pytest.approx(textbook, rel=1e-5)


@given(seeds)
def test_the_frechet_distance_holds_with_fewer_vectors_than_dimensions(seed):
    vectors = np.random.default_rng(seed).normal(size=(3, 400))
    assert frechet_distance(vectors, vectors[::-1] + 0.5) == pytest.approx(400 * 0.25)


def test_intervals_hold_the_true_mean_about_95_times_in_100():
    samples = np.random.default_rng(0).normal(size=(200, 40))
    # A clip's two cases are alike, so they must not narrow the interval.
    ends = np.array([interval([[value, value] for value in sample], seed=1) for sample in samples])
    assert 0.9 <= ((ends[:, 0] < 0) & (ends[:, 1] > 0)).mean() <= 0.98


def test_ranks_follow_each_metrics_direction_and_leave_out_what_is_missing():
    first = {"id_similarity": 0.6, "pose": 2.0, "light": 0.1, "vidd": None}
    second = {"id_similarity": 0.5, "pose": 3.0, "light": 0.1, "vidd": 0.1}
    assert average_ranks([first, second]) == pytest.approx([3.5 / 3, 5.5 / 3])


@given(st.integers(1, 500), st.integers(1, 50))
def test_samples_are_distinct_and_evenly_spread(length, count):
    chosen = spread(range(length), count)
    assert len(set(chosen)) == min(length, count)
    assert np.diff([-1, *chosen, length]).max() <= length / len(chosen) + 1


@given(seeds, st.integers(2, 9))
def test_lots_are_seeded_and_give_nobody_their_own_face(seed, count):
    clips, faces = [str(n) for n in range(count)], [Path(f"{n}.png") for n in range(count)]
    drawn = by_lot(clips, faces, seed)
    assert drawn == by_lot(clips, faces, seed)
    assert all(drawn[clip][0].face.stem != clip for clip in clips)


@given(st.text(" \t\r\n=+-@\",;a1'"))
def test_no_text_becomes_a_formula_in_a_csv_file(text):
    [row] = csv.DictReader(io.StringIO(as_csv([{"case": text, "figure": -1.5}]), newline=""))
    assert not row["case"].lstrip().startswith(tuple("=+-@"))
    assert row["case"] in (text, f"'{text}")
    assert row["figure"] == "-1.5"
