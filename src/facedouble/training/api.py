"""`train`: a diffusion engine's checkpoint from a Face2Face data set."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facedouble.aliases import PathLike, Progress
from facedouble.diffusion.extra import require_extra
from facedouble.errors import InputError

if TYPE_CHECKING:
    from facedouble.training.learner import Choices, Learner


@dataclass(frozen=True)
class TrainingReport:
    output: Path
    model: str
    steps: int  # in all, with those before a resume
    loss: float | None  # of the last step; None if the run was already finished

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"output": str(self.output)}


def train(
    model: str,
    data: PathLike,
    output: PathLike,
    *,
    preset: str,
    steps: int | None = None,
    batch: int | None = None,
    learning_rate: float | None = None,
    lora: int | None = None,
    ablate: Sequence[str] = (),
    grayscale_keyframes: bool = False,
    start_from: PathLike | None = None,
    distil: bool = False,
    backbone: PathLike | None = None,
    size: int | None = None,
    frames: int | None = None,
    excerpts: int | None = None,
    cache_latents: bool | None = None,
    gradient_checkpointing: bool | None = None,
    save_every: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> TrainingReport:
    """Trains into the folder `output`, or resumes the run that is there. The preset gives whatever is None.

    `lora` is an adapter's rank, `start_from` a checkpoint to fine-tune, and `backbone` a folder in diffusers' layout.
    With `distil`, `start_from` teaches a student to sample in four steps without guidance.
    """
    counts = {
        "steps": steps,
        "batch": batch,
        "learning_rate": learning_rate,
        "excerpts": excerpts,
        "save_every": save_every,
    }
    for name, value in (counts | {"lora": lora, "size": size, "frames": frames}).items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"--{name.replace('_', '-')} must be above 0.")
    if seed < 0:
        raise InputError("--seed must be 0 or more.")
    if start_from and Path(start_from).resolve() == Path(output).resolve():
        raise InputError(f"{output}: it is the checkpoint to start from, and is never overwritten. Choose another -o.")
    if distil and (not start_from or ablate or grayscale_keyframes):
        raise InputError("--distil copies a trained model as it is. Name one with --start-from, and ablate nothing.")
    require_extra("Training")
    from facedouble.training.learner import Choices
    from facedouble.training.run import run_training

    start, own = (None if folder is None else Path(folder) for folder in (start_from, backbone))
    choices = Choices(preset, start, own, lora or 0, tuple(ablate), grayscale_keyframes, size, frames, distil)
    learner = _learner(model, choices)
    given: dict[str, Any] = counts | {"cache_latents": cache_latents, "recompute": gradient_checkpointing, "seed": seed}
    recipe = replace(learner.recipe, **{name: value for name, value in given.items() if value is not None})
    checkpoint, loss = run_training(learner, preset, recipe, Path(data), Path(output), overwrite, progress)
    return TrainingReport(checkpoint.folder, model, checkpoint.step, loss)


def _learner(model: str, choices: "Choices") -> "Learner":
    if model == "livingswap":
        from facedouble.engines.livingswap.learner import LivingSwapLearner

        return LivingSwapLearner(choices)
    if model == "hifivfs":
        from facedouble.engines.hifivfs.learner import HiFiVFSLearner

        return HiFiVFSLearner(choices)
    raise InputError(f"{model!r}: this version can't train such a model. Use livingswap or hifivfs.")
