"""Checks a training run from end to end, then loads the model and starts or resumes the loop."""

import contextlib
import logging
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, DistributedType
from filelock import FileLock, Timeout

from facedouble.aliases import Progress
from facedouble.datasets.layout import DATA_SET, TRAIN, VALIDATION, Sample, read_samples
from facedouble.diffusion.checkpoints import CHECKPOINT, Checkpoint
from facedouble.diffusion.hardware import Machine, has_bf16
from facedouble.diffusion.recipe import Recipe
from facedouble.diffusion.records import differences, digest
from facedouble.errors import InputError
from facedouble.training.examples import Examples
from facedouble.training.footage import excerpt_of, read_footage
from facedouble.training.learner import Learner
from facedouble.training.loop import Loop

_LOCK = ".training"  # it also marks the folder as ours, before there is a checkpoint in it
_OURS = (CHECKPOINT.file_name, "step-*", "latents", "logs", "samples")

log = logging.getLogger("facedouble")


def run_training(
    learner: Learner,
    preset: str,
    recipe: Recipe,
    data: Path,
    output: Path,
    overwrite: bool,
    progress: Progress | None,
) -> tuple[Checkpoint, float | None]:
    """The last checkpoint, and the last loss if there was a step left to take."""
    accelerator = Accelerator(mixed_precision="bf16" if has_bf16() else "no", cpu=not torch.cuda.is_available())
    if recipe.batch % accelerator.num_processes:
        raise InputError(
            f"--batch {recipe.batch} can't be shared by {accelerator.num_processes} processes. Use a multiple."
        )
    shards = accelerator.num_processes if accelerator.distributed_type == DistributedType.FSDP else 1
    learner.check(recipe, Machine.here(), shards)
    samples, held_out = (_long_enough(data, split, learner.frames) for split in (TRAIN, VALIDATION))
    if not samples:
        raise InputError(
            f"{data}: no training sample has {learner.frames} frames. Use longer clips, or fewer --frames."
        )
    footage = read_footage(data, (held_out or samples)[0], learner.size)
    shown = excerpt_of(footage, learner.frames, np.random.default_rng(0))

    training = {name: getattr(recipe, name) for name in ("batch", "excerpts", "varied", "seed")}
    training |= {"preset": preset, "data": digest([DATA_SET.read(data), [sample.name for sample in samples]])}
    fresh = Checkpoint(output, learner.name, 0, learner.settings, training)
    resumed = _resumable(fresh) if CHECKPOINT.is_in(output) and not overwrite else None
    if not (output / _LOCK).exists():
        CHECKPOINT.check_free(output)
    if resumed and resumed.step >= recipe.steps:
        return resumed, None
    with accelerator.main_process_first(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(recipe.seed)
        shuffled = np.random.default_rng(recipe.seed).permutation(len(samples))
        learner.load(recipe, resumed, (read_footage(data, samples[index], learner.size) for index in shuffled))
    with _claimed(output, clear=not resumed) if accelerator.is_main_process else contextlib.nullcontext():
        accelerator.wait_for_everyone()
        examples = Examples(data, samples, learner, recipe, output / "latents")
        loop = Loop(accelerator, learner, recipe, examples, resumed or fresh)
        loss = loop.run(shown, progress)
    accelerator.end_training()
    return loop.checkpoint, loss


def _long_enough(data: Path, split: str, frames: int) -> list[Sample]:
    samples = read_samples(data, split)
    usable = [sample for sample in samples if sample.frames >= frames]
    if usable and len(usable) < len(samples):
        log.info("%d %s samples have under %d frames, and are left out.", len(samples) - len(usable), split, frames)
    return usable


def _resumable(fresh: Checkpoint) -> Checkpoint:
    kept = Checkpoint.open(fresh.folder, fresh.model)
    # A setting that is newer than the checkpoint is no reason to refuse it.
    asked = {name: value for name, value in fresh.settings.items() if name in kept.settings}
    if changed := differences(kept.training, fresh.training) or differences(kept.settings, asked):
        raise InputError(f"{fresh.folder}: it was trained with {changed}. Pass --overwrite, or choose another -o.")
    return kept


@contextlib.contextmanager
def _claimed(output: Path, clear: bool) -> Iterator[None]:
    """Keeps a second run out of the folder, and with `clear` empties it of an earlier run's files."""
    with contextlib.ExitStack() as stack:
        try:
            (output / _LOCK).mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(output / _LOCK / "lock", blocking=False))
        except Timeout as error:
            raise InputError(f"{output}: another run is training into it. Wait, or choose another -o.") from error
        except OSError as error:
            raise InputError(f"{output}: can't be written ({error.strerror}). Choose another -o.") from error
        for old in [path for pattern in _OURS for path in output.glob(pattern)] if clear else []:
            shutil.rmtree(old) if old.is_dir() else old.unlink()
        yield
