"""The training loop, on one process or on several through Accelerate."""

import contextlib
import math
from dataclasses import replace

import torch
from accelerate import Accelerator

from facedouble.aliases import Progress
from facedouble.diffusion.checkpoints import Checkpoint
from facedouble.diffusion.recipe import Recipe
from facedouble.errors import FacedoubleError
from facedouble.training import optimisers
from facedouble.training.board import Board
from facedouble.training.examples import Examples
from facedouble.training.footage import Excerpt
from facedouble.training.learner import Learner

_LONGEST_GRADIENT = 1.0  # the usual clip, which keeps one odd batch from undoing a run


class Loop:
    """`checkpoint` says where to write and how far the run has come; at step 0 it is not on the disk yet."""

    def __init__(
        self, accelerator: Accelerator, learner: Learner, recipe: Recipe, examples: Examples, checkpoint: Checkpoint
    ) -> None:
        self._accelerator, self._learner, self._recipe, self._examples = accelerator, learner, recipe, examples
        self.checkpoint = checkpoint
        self._optimisers = optimisers.optimisers_for(learner.network, recipe)
        # Accelerate's wrappers around the optimisers only add fp16's loss scaling, which is never used.
        self._network, *_ = accelerator.prepare(learner.network, *self._optimisers)
        if checkpoint.step:
            optimisers.restore_moments(self._network, self._optimisers, checkpoint.read("optimiser"))

    def run(self, shown: Excerpt, progress: Progress | None) -> float | None:
        """Trains to the recipe's last step, and returns the last loss. `shown` is for the sample pictures."""
        recipe, loss = self._recipe, None
        with contextlib.ExitStack() as stack:
            board = None
            if self._accelerator.is_main_process:
                board = Board(self.checkpoint.folder, self._learner.name, self.checkpoint.step)
                stack.callback(board.close)
            for step in range(self.checkpoint.step + 1, recipe.steps + 1):
                numbers = self._step(step)
                loss = numbers["loss"]
                if board:
                    board.numbers(step, numbers)
                if step % recipe.save_every == 0 or step == recipe.steps:
                    # First, as it shows whether the last update was sound; and in every process, as FSDP needs.
                    output = self._learner.preview(shown)
                    self._save(step)
                    if board:
                        board.picture(step, shown, output)
                if progress and board:
                    progress("Training", step, recipe.steps)
        return loss

    def _step(self, step: int) -> dict[str, float]:
        accelerator, recipe = self._accelerator, self._recipe
        batch = range((step - 1) * recipe.batch, step * recipe.batch)
        mine = batch[accelerator.process_index :: accelerator.num_processes]
        totals: dict[str, torch.Tensor] = {}
        for first in range(0, len(mine), recipe.at_once):
            places = mine[first : first + recipe.at_once]
            with contextlib.nullcontext() if places[-1] == mine[-1] else accelerator.no_sync(self._network):
                examples, generators = self._examples.batch(places, accelerator.device)
                losses = self._learner.losses(self._network, examples, generators, step)
                losses = {name: loss * len(places) / len(mine) for name, loss in losses.items()}
                accelerator.backward(sum(losses.values()))
            totals = {name: totals.get(name, 0) + loss.detach() for name, loss in losses.items()}

        numbers = {f"loss/{name}": float(accelerator.reduce(total, "mean")) for name, total in totals.items()}
        numbers["loss"] = sum(numbers.values())
        numbers["gradient"] = float(accelerator.clip_grad_norm_(self._network.parameters(), _LONGEST_GRADIENT))
        if not all(map(math.isfinite, numbers.values())):
            last = self.checkpoint.step
            kept = f"The checkpoint of step {last} is kept" if last else "Nothing is saved"
            raise FacedoubleError(
                f"{self.checkpoint.folder}: the loss or its gradient is not finite at step {step}. {kept}; "
                "run again with a lower --learning-rate."
            )
        numbers["learning_rate"] = recipe.rate_at(step - 1)
        for optimiser in self._optimisers:
            optimisers.set_rate(optimiser, numbers["learning_rate"])
            optimiser.step()
            optimiser.zero_grad()
        return numbers

    def _save(self, step: int) -> None:
        weights = optimisers.weights_of(self._network, self._learner.keeps_frozen)
        moments = optimisers.moments_of(self._network, self._optimisers)
        self.checkpoint = replace(self.checkpoint, step=step)
        if self._accelerator.is_main_process:
            self.checkpoint.write(weights=weights, optimiser=moments, **self._learner.files)
        self._accelerator.wait_for_everyone()
