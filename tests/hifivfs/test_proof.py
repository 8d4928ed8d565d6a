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

proof = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "hifivfs_proof.py")))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    data, work = makings.pairs().output, tmp_path_factory.mktemp("proof")
    teacher = proof.trained(data, work / "teacher", size=32, excerpts=8, steps=120)
    student = proof.trained(data, work / "student", start_from=work / "teacher", distil=True, excerpts=4, steps=50)
    quick = replace(teacher, settings=replace(teacher.settings, steps=4))
    return SimpleNamespace(teacher=teacher, student=student, quick=quick, cases=proof.held_out(data, 32, pace=1))


def wins(scores):
    method, baseline = np.mean(scores, axis=0)
    return method < baseline


def test_changing_the_portrait_moves_the_identity_toward_it(run):
    assert wins(proof.identity_scores(run.quick, run.cases, proof.own_embedder(run.quick)))


def test_attribute_features_keep_the_plates_face(run):
    assert wins(proof.attribute_scores(run.quick, run.cases)["Pixel"])


def test_the_student_is_nearer_its_teacher_than_the_teacher_is_in_the_same_four_steps(run):
    assert wins(proof.student_scores(run.teacher, run.student, run.cases[:1])["as the student samples"])
