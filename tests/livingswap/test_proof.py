"""A short run of benchmarks/livingswap_proof.py, on synthetic people."""

from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import functools
import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from facedouble.engines.livingswap.model import Weights

proof = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "livingswap_proof.py")))

PACE = 2  # with keyframes 16 frames apart the head has moved, so they alone are a poor answer
CLEARLY = 0.9  # of the other's error; over seeds and small changes to the pictures, the share stays under 0.8
BLUER = np.array([-20, 0, 52.5])  # levels; it leaves the luma as it is


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    work, whole = tmp_path_factory.mktemp("proof"), makings.taught()
    gray = makings.train(work / "gray", start_from=whole, grayscale_keyframes=True, **makings.LESSON | {"steps": 40})
    bare = makings.train(work / "bare", ablate=["no-keyframes"], **makings.LESSON)
    return {"tiny": Weights(whole).load(), "gray": Weights(gray.output).load(), "bare": Weights(bare.output).load()}


@pytest.fixture(scope="module")
def excerpts(models):
    return proof.held_out(makings.pairs().output, models["tiny"], PACE)


@pytest.fixture(scope="module")
def error(models, excerpts):
    """A method's mean error on the person who was held out."""
    methods = proof.baselines(models["tiny"]) | {name: model.complete for name, model in models.items()}
    return functools.cache(lambda name, flaw=proof.sound: proof.errors(methods[name], excerpts, flaw).mean())


@pytest.mark.parametrize("other", ["Swapped input", "Nearest keyframe", "Cross-fade of the keyframes"])
def test_it_is_nearer_the_real_clip_than_its_input_and_its_keyframes(error, other):
    assert error("tiny") < CLEARLY * error(other)


def test_training_without_keyframes_is_worse(error):
    assert error("tiny") < CLEARLY * error("bare")


def test_given_degraded_keyframes_it_stays_nearer_than_they_do(error):
    assert error("tiny", proof.degraded) < CLEARLY * error("Nearest keyframe", proof.degraded)


def test_grayscale_keyframes_still_guide_and_keep_a_colour_cast_out(models, excerpts, error):
    """So short a lesson takes too little colour for a cast to raise the error. This is how far the picture moves."""

    def moved(name):
        total = 0
        for given in map(proof.reference_in, excerpts[::2]):
            start, end = ((key + BLUER).clip(0, 255).round().astype(np.uint8) for key in (given.start, given.end))
            total += np.abs(models[name].complete(replace(given, start=start, end=end)) - models[name].complete(given))
        return total.mean()

    assert error("gray") < CLEARLY * error("bare")
    assert moved("gray") < 0.25 * moved("tiny")
