"""Step distillation: in one unguided step, a student learns to land where its guided teacher does in many.

The target is that of progressive distillation, reached in one round. A model brings its denoiser and noise levels.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch

from facedouble.diffusion.euler import Denoiser, euler, per_example
from facedouble.diffusion.recipe import Recipe

STEPS = 4
LEAST_TEACHER_STEPS = 16  # a teacher that samples in fewer is run in this many, to have something to teach
_SHARE = 0.1  # of a preset's steps, since the student starts as its teacher
_MOST_RATE = 3e-4  # the tiny presets' own rates are for a bare start, and would wreck the teacher's weights


def student_levels(levels: Sequence[float]) -> list[float]:
    """Evenly spaced among the teacher's noise levels, which end with zero."""
    return [levels[index] for index in _ends(levels)]


def student_recipe(recipe: Recipe) -> Recipe:
    return replace(recipe, steps=round(recipe.steps * _SHARE), learning_rate=min(recipe.learning_rate, _MOST_RATE))


def distillation_errors(
    student: Denoiser,
    teacher: Denoiser,
    noised: Callable[[torch.Tensor], torch.Tensor],
    levels: Sequence[float],
    generators: list[torch.Generator],
) -> torch.Tensor:
    """The squared error of each latent, on one of the student's steps. `noised` gives the batch at a σ for each."""
    ends = torch.tensor(_ends(levels))
    steps = torch.stack([torch.randint(STEPS, (), generator=one) for one in generators])
    # A shorter stretch waits at its start, so that the whole batch can move together.
    back = torch.arange(int(ends.diff().max()), -1, -1)[:, None]
    path = torch.tensor(levels)[torch.maximum(ends[steps + 1] - back, ends[steps])]
    noisy = noised(path[0])
    path = path.to(noisy.device)
    with torch.no_grad():
        landed = euler(teacher, noisy, path)
    left = per_example(path[-1] / path[0], noisy)
    wanted = (landed - left * noisy) / (1 - left)  # the prediction with which one Euler step lands there too
    return (student(noisy, path[0]) - wanted).square()


def _ends(levels: Sequence[float]) -> list[int]:
    return [round(step * (len(levels) - 1) / STEPS) for step in range(STEPS + 1)]
