"""What the two diffusion models' proofs share: the command line, the pairs, and training the `tiny` preset."""

import argparse
import importlib
import time
from pathlib import Path
from typing import Any

import facedouble


def folders(description: str, *more: str) -> argparse.Namespace:
    """From the command line. `data` is added, and holds the pairs, with a quarter of the clips held out."""
    parser = argparse.ArgumentParser(description=description)
    for name in ("clips", "faces", *more, "work"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    given.data = given.work / "data"
    pairs = facedouble.pairs(given.clips, given.data, faces=given.faces, size=128, swaps=2, held_out=0.25)
    print(f"{len(pairs.train)} samples; held out: {', '.join(sorted({sample.clip for sample in pairs.validation}))}")
    return given


def trained(model: str, data: Path, output: Path, **options: Any) -> Any:
    """The `tiny` model, loaded as its engine loads it."""
    started = time.process_time()
    report = facedouble.train(model, data, output, preset="tiny", **options)
    print(f"{output.name}: {report.steps} steps, {time.process_time() - started:.0f} s of CPU time in this run")
    return importlib.import_module(f"facedouble.engines.{model}.model").Weights(output).load()
