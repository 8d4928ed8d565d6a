from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import pytest
import torch
from hifivfs import fittings
from typer.testing import CliRunner

from facedouble import InputError
from facedouble.cli.learning import app
from facedouble.diffusion.checkpoints import Checkpoint
from facedouble.training.distillation import distillation_errors, student_levels

LEVELS = [10.0, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]


def test_the_target_is_the_prediction_that_lands_where_the_teacher_does():
    def teacher(noisy, sigma):
        return noisy - sigma**2  # a slope of σ, so each step of 1 takes σ off

    assert student_levels(LEVELS) == [10, 8, 5, 2, 0]
    generators = [torch.Generator().manual_seed(seed) for seed in range(30)]
    errors = distillation_errors(lambda noisy, _: noisy, teacher, torch.ones_like, LEVELS, generators)
    # σ times the mean slope over each stretch: 10 × 9.5, 8 × 7, 5 × 4 and 2 × 1.5.
    assert {round(error**0.5, 2) for error in errors.tolist()} == {95, 56, 20, 3}


@pytest.mark.parametrize(("model", "made"), [("livingswap", makings), ("hifivfs", fittings)])
def test_the_command_distils_either_model_to_four_unguided_steps_and_resumes(tmp_path, model, made):
    flags = ["--data", makings.pairs().output, "--preset", "tiny", "--excerpts", 1, "-o", tmp_path / "student"]
    flags += ["--start-from", made.checkpoint(), "--distil"]
    for steps in (1, 2):
        assert not CliRunner().invoke(app, ["train", model, *map(str, flags), f"--steps={steps}"]).exception
    student = Checkpoint.open(tmp_path / "student", model)
    assert (student.step, len(student.settings["levels"]), student.settings["guidance"]) == (2, 5, 1)
    taught = Checkpoint.open(made.checkpoint(), model).read("weights")
    assert 0 < max((weight - taught[name]).abs().max() for name, weight in student.read("weights").items()) < 0.01
    with pytest.raises(InputError, match="Start from its teacher"):
        made.train(tmp_path / "again", start_from=student.folder)
