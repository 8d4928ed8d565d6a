"""The second stage, after train.py: a short run that adds garish objects, of which photographs hold too few.

python training/cover/refine.py GALLERY first.onnx src/facedouble/tracking/cover.onnx
"""

import argparse
import dataclasses
from pathlib import Path

import cv2
import numpy as np
import torch
from composite import make_pools
from drawing import log_uniform, noise
from gallery import read_heads
from measure import report
from network import export, restore
from numpy.random import Generator
from train import HOLD_OUT_EVERY, batches, train

SEED = 2
STEPS = 3000
PEAK_RATE = 3e-4  # low, as the restored network has no batch normalisation to steady it
DISGUISES, SPRITES = 14, 1000
PRINTS, PRINT_SIDE = 200, 256


def garish_print(random: Generator) -> np.ndarray:
    """uint8 RGB: bands of saturated colour, broad in places and fine in others."""
    field = noise(random, PRINT_SIDE, int(random.integers(3, 12))) + noise(random, PRINT_SIDE, 60) * random.random() / 8
    phase = np.exp(field * random.uniform(0.3, 1.2))[..., None] * log_uniform(random, 0.7, 5)
    waves = np.sin(phase * random.uniform(0.5, 2, 3) + random.uniform(0, 7, 3))
    return ((random.uniform(0.1, 0.7, 3) + waves * random.uniform(0.4, 1)).clip(0, 1) * 255).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("gallery", "first", "output"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    random = np.random.default_rng(SEED)

    heads = read_heads(arguments.gallery)
    held_out = heads[::HOLD_OUT_EVERY]
    del heads[::HOLD_OUT_EVERY]
    pools = make_pools(random, heads, DISGUISES, SPRITES)
    pools = dataclasses.replace(pools, photos=pools.photos + [garish_print(random) for _ in range(PRINTS)])
    network = restore(arguments.first).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    train(network, batches(random, pools), STEPS, PEAK_RATE)
    export(network, arguments.output)
    report(arguments.output, held_out)


if __name__ == "__main__":
    main()
