"""Trains the network that tells what is in front of a face. From the repository's root, with torch and onnxscript:

    python training/cover/train.py GALLERY first.onnx
    python training/cover/refine.py GALLERY first.onnx src/facedouble/tracking/cover.onnx

GALLERY holds the 178 synthetic portraits of faker-js/assets-person-portrait (CC0) at 512 pixels, named as f00.jpg and
m01.jpg. Every label is generated. It takes about half an hour and 6 GB on one core that has bfloat16.
"""

import argparse
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from composite import Pools, make_example, make_pools
from gallery import read_heads
from measure import report
from muon import Muon
from network import UNet, export
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from facedouble.tracking.cover import COVERED, GLASSES, network_input

SEED = 0
STEPS = 28_000
BATCH = 16
FRESH, REMEMBERED = 6, 2000  # examples per batch, and kept for reuse: one costs about as much to make as to learn
PEAK_RATE = 5e-3
DECAY = 0.05
WARM_UP = 100  # steps
HOLD_OUT_EVERY = 12
DISGUISES, SPRITES = 36, 3000  # per head, and in all
GLASSES_WEIGHT = 3  # frames are a hundredth of the picture, and would otherwise be learned last


def batches(random: Generator, pools: Pools) -> Iterator[tuple[Tensor, Tensor]]:
    """Inputs, and the targets: covered, glasses and the weight of covered."""
    recent: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=REMEMBERED)
    while True:
        for _ in range(FRESH if len(recent) == REMEMBERED else REMEMBERED):
            example = make_example(random, pools)
            labels = np.array([example.covered, example.glasses, example.weight])
            recent.append((network_input(example.picture, example.mesh), labels))
        # Each example is seen once when new, and again later, mirrored.
        again = [recent[number] for number in random.integers(REMEMBERED, size=BATCH - FRESH)]
        chosen = [recent[-1 - number] for number in range(FRESH)]
        chosen += [(cv2.flip(planes, 1), labels[..., ::-1]) for planes, labels in again]
        inputs, targets = (torch.from_numpy(np.stack(part)) for part in zip(*chosen, strict=True))
        yield inputs.permute(0, 3, 1, 2), targets


def loss_of(odds: Tensor, targets: Tensor) -> Tensor:
    covered, glasses, weight = targets.unbind(1)
    entropy = functional.binary_cross_entropy_with_logits
    return entropy(odds[:, COVERED], covered, weight) + GLASSES_WEIGHT * entropy(odds[:, GLASSES], glasses, 1 + glasses)


def train(network: UNet, source: Iterator[tuple[Tensor, Tensor]], steps: int, rate: float) -> None:
    inner = [part for part in network.parameters() if part.ndim == 4 and part.shape[-1] == 3]
    others = [part for part in network.parameters() if not any(part is kernel for kernel in inner)]
    optimisers = Muon(inner, rate, DECAY), torch.optim.AdamW(others, rate, (0.9, 0.98), fused=True)
    losses = []
    for step, (planes, targets) in zip(range(1, steps + 1), source, strict=False):
        with torch.autocast("cpu", torch.bfloat16):
            odds = network(planes)
        loss = loss_of(odds.float().contiguous(), targets)
        network.zero_grad()
        loss.backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(step / WARM_UP, 1 - (step - 1) / steps)
            optimiser.step()
        losses.append(loss.item())
        if step % 500 == 0:
            print(f"step {step}: loss {np.mean(losses[-500:]):.4f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gallery", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=STEPS)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(SEED)
    random = np.random.default_rng(SEED)

    heads = read_heads(arguments.gallery)
    held_out = heads[::HOLD_OUT_EVERY]
    del heads[::HOLD_OUT_EVERY]
    network = UNet().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    train(network, batches(random, make_pools(random, heads, DISGUISES, SPRITES)), arguments.steps, PEAK_RATE)
    export(network, arguments.output)
    report(arguments.output, held_out)


if __name__ == "__main__":
    main()
