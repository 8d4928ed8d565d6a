"""Scores exported weights on composites of heads and sprites that training never saw."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from composite import make_example, make_pools
from drawing import disc
from gallery import Head

from facedouble.tracking.cover import COVERED, GLASSES, network_input

SEED = 1
EXAMPLES = 2000
THRESHOLDS = np.array([0.2, 0.3, 0.5])
CLEARANCE = 2  # pixels from any object, nearer than which a hit is not a false alarm


def report(weights: Path, heads: list[Head]) -> None:
    """Prints shares of the pixels inside the face's outline, at each threshold."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(weights, options)
    random = np.random.default_rng(SEED)
    pools = make_pools(random, heads, disguises=16, sprites=200)
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(1 + len(THRESHOLDS)))
    for _ in range(EXAMPLES):
        example = make_example(random, pools)
        cover = session.run(None, {"planes": network_input(example.picture, example.mesh)[None]})[0][0]
        face = (example.face > 0.5) & (example.weight > 0.9)
        for name, channel, truth in (
            (f"covered ({example.kind})", COVERED, example.covered),
            ("glasses", GLASSES, example.glasses),
        ):
            clear = cv2.dilate(truth, disc(CLEARANCE)) < 0.1
            for outcome, where in (("found", truth > 0.9), ("false alarms", clear)):
                chances = cover[..., channel][face & where]
                counts[f"{outcome}, {name}"] += [len(chances), *(chances[:, None] > THRESHOLDS).sum(axis=0)]
    print("thresholds", THRESHOLDS)
    for name, (total, *hits) in sorted(counts.items()):
        print(f"{name:32}", *(f"{hit / max(total, 1):7.2%}" for hit in hits))
