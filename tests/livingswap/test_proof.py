"""A short run of benchmarks/livingswap_proof.py, on synthetic people."""

from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

proof = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "livingswap_proof.py")))


@pytest.fixture(scope="module")
def error(tmp_path_factory):
    """A method's mean error on the person who was held out."""
    data, work = makings.pairs().output, tmp_path_factory.mktemp("proof")
    short = {"size": 32, "frames": 9, "excerpts": 16, "steps": 150}
    whole = proof.trained(data, work / "whole", **short)
    gray = proof.trained(
        data, work / "gray", start_from=work / "whole", grayscale_keyframes=True, **short | {"steps": 75}
    )
    bare = proof.trained(data, work / "bare", ablate=["no-keyframes"], **short)
    methods = proof.baselines(whole) | {"tiny": whole.complete, "gray": gray.complete, "bare": bare.complete}
    excerpts = proof.held_out(data, whole, pace=1)
    return lambda name, flaw=proof.sound: proof.errors(methods[name], excerpts, flaw).mean()


def test_it_is_nearer_the_real_clip_than_its_input_and_its_keyframes(error):
    assert error("tiny") < min(error("Swapped input"), error("Nearest keyframe"))


def test_training_without_keyframes_is_worse(error):
    assert error("tiny") < error("bare")


def test_it_loses_less_to_degraded_keyframes_than_they_do(error):
    assert error("tiny", proof.degraded) < error("Nearest keyframe", proof.degraded)
    assert error("tiny", proof.degraded) - error("tiny") < error("Nearest keyframe", proof.degraded) - error(
        "Nearest keyframe"
    )


def test_grayscale_keyframes_resist_a_colour_cast(error):
    """So short a fine-tune ends level with the colour model, so this compares what the cast costs each."""
    assert error("gray", proof.tinted) - error("gray") < error("tiny", proof.tinted) - error("tiny")
