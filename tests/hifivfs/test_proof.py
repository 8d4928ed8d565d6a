"""A short run of benchmarks/hifivfs_proof.py, on synthetic people."""

from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import scenes

proof = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "hifivfs_proof.py")))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    data, work = makings.pairs().output, tmp_path_factory.mktemp("proof")
    short = {"size": 64, "batch": 2}
    teacher = proof.trained(data, work / "teacher", steps=100, **short)
    hurried = {"steps": 24, "learning_rate": 3e-3}  # it ends before its rate has warmed up
    student = proof.trained(data, work / "student", start_from=work / "teacher", distil=True, **short | hurried)
    portraits = [scenes.save(work / f"{n}.png", scenes.scene((256, 256), (n, (128, 128), 1.0))) for n in (0, 5, 6)]
    quick = replace(teacher, settings=replace(teacher.settings, steps=6))
    return SimpleNamespace(teacher=teacher, student=student, quick=quick, cases=proof.held_out(data, portraits, 64, 1))


def ratio(scores):
    method, baseline = np.mean(scores, axis=0)
    return method / baseline


def test_changing_the_portrait_moves_the_identity_toward_it(run):
    scores = proof.identity_scores(run.quick, run.cases, proof.own_embedder(run.quick))
    assert ratio(scores["the swap given the other portrait"]) < 1


def test_attribute_features_lower_the_light_and_expression_errors(run):
    assert all(ratio(scores) < 1 for scores in proof.attribute_scores(run.quick, run.cases).values())


def test_co_denoising_shrinks_the_jump_at_window_borders(run):
    assert ratio(proof.border_scores(run.quick, run.cases)) < 1


def test_the_student_is_nearer_its_teacher_than_the_teacher_cut_to_four_steps_is(run):
    scores = proof.student_scores(run.teacher, run.student, run.cases[:1])
    assert all(ratio(one) < 1 for one in scores.values())
