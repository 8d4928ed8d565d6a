"""What `pairs` costs for each frame, and what that comes to at the size of the paper's Face2Face.

python benchmarks/pairs_cost.py CLIPS
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import facedouble

PAPER_FRAMES = 152_221 * 200


def main(clips: Path, scratch: Path) -> None:
    models = scratch / "models"
    facedouble.models(output=models)
    os.environ |= {"FACEDOUBLE_MODELS": str(models), "FACEDOUBLE_CACHE": str(scratch / "cache")}
    facedouble.demo(scratch / "demo")  # loads the libraries and compiles the kernels

    marks = {"start": time.process_time()}
    report = facedouble.pairs(
        clips, scratch / "data", progress=lambda stage, *_: marks.update({stage: time.process_time()})
    )
    checking = marks["Checking clips"] - marks["start"]
    building = time.process_time() - marks["Checking clips"]

    samples = report.train + report.validation
    frames = sum(sample.frames for sample in samples)
    stored = sum(file.stat().st_size for file in (scratch / "data").rglob("*.mp4"))
    # At the paper's size the tracks have long left the cache when a clip is built, so it is tracked twice.
    seconds = (2 * checking + building) / frames
    figures = {
        "samples": len(samples),
        "frames": frames,
        "checking, CPU ms a frame": 1000 * checking / frames,
        "building, CPU ms a frame": 1000 * building / frames,
        "kB a frame": stored / frames / 1e3,
        "paper's size, core-hours": seconds * PAPER_FRAMES / 3600,
        "paper's size, TB": stored / frames * PAPER_FRAMES / 1e12,
    }
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}, indent=1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
