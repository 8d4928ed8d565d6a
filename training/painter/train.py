"""Trains the painter, or goes on from a checkpoint.

python -m training.painter.train STILLS --sface SFACE.onnx --minutes 60 [--start CHECKPOINT] -o CHECKPOINT
"""

import argparse
import collections
import json
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.cover.muon import Muon
from training.painter import losses
from training.painter.checkpoint import load, save
from training.painter.examples import Examples, view
from training.painter.judges import Dlib, SFace, frozen
from training.painter.networks import new_painter
from training.stills import load_stills

BATCH, RELIT = 6, 2  # examples in a step, and how many of them are painted again under other light
RATE, CRITIC_RATE, DECAY = 1.2e-3, 6e-4, 0.02
AVERAGING = 0.005  # what ships is the running mean of the weights, as the critics keep them stirring
RECIPE = {  # the weight of each loss
    "sface": 3.0,
    "dlib": 2.6,
    "actor": 0.4,  # of those two, for likeness to the actor beyond the portrait's own
    "hiding": 2.5,  # and so much more when hiding
    "light": 4.0,
    "contrast": 0.2,
    "harsh": 0.4,
    "effort": 0.02,
    "stain": 0.1,
    "sharpness": 0.1,
    "steadiness": 2.0,
    "close": 0.2,
    "whole": 0.12,
}


class Recogniser:
    """Embeddings less their mean, since synthetic faces all share a little."""

    def __init__(self, network: nn.Module, examples: Examples, cache: Path) -> None:
        self._network = frozen(network)
        if not cache.exists():
            views = (torch.tensor(view(still.crop.rgb, still.mesh)).permute(2, 0, 1)[None] for still in examples.stills)
            np.save(cache, torch.cat([self._network(each) for each in views]).numpy())
        known = torch.tensor(np.load(cache))
        self._mean = known.mean(0)
        self.known = functional.normalize(known + known.roll(len(known) // 2, 0) - 2 * self._mean)  # with its mirror's

    def __call__(self, views: Tensor) -> Tensor:
        return functional.normalize(self._network(views) - self._mean)


class Trainer:
    def __init__(self, stills: Path, sface: Path, recipe: dict[str, float]) -> None:
        self.recipe, self.examples = recipe, Examples(load_stills(stills))
        self.recognisers = {
            name: Recogniser(network, self.examples, stills / f"{name}.npy")
            for name, network in (("sface", SFace(sface)), ("dlib", Dlib()))
        }
        self.painter = new_painter()
        self.painter.to(memory_format=torch.channels_last)
        self.critics = losses.Critics()
        named = dict(self.painter.named_parameters())
        kernels = [named.pop(name) for name in list(named) if ".net." in name and named[name].ndim == 4]
        self.optimisers = [Muon(kernels, RATE, DECAY), torch.optim.Adam(named.values(), RATE, (0.9, 0.99), fused=True)]
        self.critic_optimiser = torch.optim.Adam(self.critics.parameters(), CRITIC_RATE, (0.5, 0.99), fused=True)

    def step(self, random: np.random.Generator, number: int, rate: float) -> dict[str, Tensor]:
        """Recognisers and critics take turns, which is as good as asking all of them and twice as quick."""
        examples = [self.examples.draw(random) for _ in range(BATCH)]
        batch = {name: torch.from_numpy(np.stack([each[name] for each in examples])) for name in examples[0]}
        planes, state = batch["planes"], batch["state"]
        face = self.painter["reader"](batch["face_planes"])
        painted = self.painter["frame"](planes, state, *face)
        relit = self.painter["frame"](batch["relit"][:RELIT], state[:RELIT], *(each[:RELIT].detach() for each in face))
        result = losses.drawn(painted, batch["view"], batch["view_places"])

        name = ("sface", "dlib")[number % 2]
        recogniser = self.recognisers[name]
        seen, wanted, actor = recogniser(result), *(recogniser.known[batch[who]] for who in ("face", "actor"))
        likeness, left = (seen * wanted).sum(1), (seen * actor).sum(1)
        beyond = (left - (wanted * actor).sum(1).clamp(max=0.1) * (1 - state[:, -1])).relu()
        unlike = 1 - likeness + (self.recipe["actor"] + self.recipe["hiding"] * state[:, -1]) * beyond
        terms = {
            name: unlike.mean(),
            "light": losses.light_loss(result, batch["plate"]),
            "steadiness": losses.steadiness_loss(relit, painted, planes[:RELIT]),
            **losses.paint_losses(painted, planes),
        }
        critic = "close" if number % 4 in (0, 3) else "whole"
        warped = batch["close" if critic == "close" else "view"][:, :3]
        if critic == "close":
            result = losses.drawn(painted, batch["close"], batch["close_places"], batch["close_detail"])
            terms["sharpness"] = losses.sharpness_loss(result, warped)
        terms[critic], critic_loss = self.critics(result, warped, critic == "close")

        (critic_loss + sum(self.recipe[term] * value for term, value in terms.items())).backward()
        nn.utils.clip_grad_norm_(self.painter.parameters(), 2.0)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = rate
        for optimiser in (*self.optimisers, self.critic_optimiser):
            optimiser.step()
            optimiser.zero_grad()
        return {**terms, name: likeness.mean(), f"{name} left": left.mean(), f"{critic} critic": critic_loss}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stills", type=Path, help="the folder that training.stills wrote")
    parser.add_argument("--sface", type=Path, required=True)
    parser.add_argument("--minutes", type=float, required=True, help="by the clock; the rate falls over the last third")
    parser.add_argument("--start", type=Path)
    parser.add_argument("--recipe", type=json.loads, default={}, help="JSON: weights to use in place of the recipe's")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)

    trainer = Trainer(arguments.stills, arguments.sface, RECIPE | arguments.recipe)
    steps, seconds = load(arguments.start, trainer.painter, trainer.critics) if arguments.start else (0, 0.0)
    averaged = torch.optim.swa_utils.AveragedModel(
        trainer.painter, multi_avg_fn=torch.optim.swa_utils.get_ema_multi_avg_fn(1 - AVERAGING)
    )
    random, log = np.random.default_rng(steps), collections.defaultdict(list)
    first, began, used = steps, time.monotonic(), time.process_time()
    done = 0.0
    while done < 1:
        rate = RATE * min((steps - first + 1) / 50, 1, 3 * (1 - done) + 0.03)
        for name, value in trainer.step(random, steps, rate).items():
            log[name].append(value.item())
        averaged.update_parameters(trainer.painter)
        steps, done = steps + 1, (time.monotonic() - began) / (60 * arguments.minutes)
        if steps % 200 == 0 or done >= 1:
            spent = seconds + time.process_time() - used
            save(arguments.output, averaged.module, trainer.critics, steps, spent)
            figures = ", ".join(f"{name} {np.mean(log.pop(name)):.3f}" for name in sorted(log))
            print(f"step {steps}, {spent / 60:.1f} core-minutes: {figures}", flush=True)


if __name__ == "__main__":
    main()
