"""Times the whole `facedouble swap` command beside a plain transcode of the same clip. Needs `ffmpeg` on the PATH.

python benchmarks/speed.py PLATE PORTRAIT [--runs 3]

Models and compiled kernels are present, and nothing is kept about the clip.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

import facedouble
from facedouble.box import Box
from facedouble.jobs.workshop import Workshop
from facedouble.media import open_plate
from facedouble.surface import landmarks


def timed(command: list[str | Path], environment: dict[str, str] | None = None) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def fidelity(plate: Path, results: list[Path]) -> list[float]:
    """Each result's luma PSNR against the plate, away from every face."""
    tracks = [track for person in Workshop().analyse(open_plate(plate), None).people for track in person.tracks]
    errors, pixels = np.zeros(len(results)), 0
    for number, frames in enumerate(zip(*(av.open(path).decode(video=0) for path in (plate, *results)), strict=True)):
        truth, *others = (frame.to_ndarray(format="yuv420p")[: frame.height].astype(np.int32) for frame in frames)
        away = np.ones(truth.shape, bool)
        for mesh in (track.mesh_at(number) for track in tracks if number in track.numbers):
            away[Box.around(mesh, float(landmarks.eye_distance(mesh))).within(*truth.shape[::-1]).slices] = False
        errors += [np.square(other - truth).sum(where=away) for other in others]
        pixels += int(away.sum())
    return list(10 * np.log10(255**2 * pixels / errors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("plate", type=Path)
    parser.add_argument("portrait", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        facedouble.models(output=folder / "models")
        plain, swapped = folder / "plain.mp4", folder / "swapped.mp4"
        environment = os.environ | {
            "FACEDOUBLE_MODELS": str(folder / "models"),
            "FACEDOUBLE_CACHE": str(folder / "cache"),
        }
        transcode = ["ffmpeg", "-v", "error", "-y", "-i", given.plate, "-c:v", "libx264", "-preset", "veryfast"]
        transcode += ["-crf", "16", "-c:a", "copy", plain]
        swap = [sys.executable, "-m", "facedouble", "swap", given.plate, "--face", given.portrait, "--who", "all"]
        swap += ["-o", swapped, "--overwrite"]
        runs = []
        for _ in range(given.runs + 1):  # the first may compile kernels, and does not count
            shutil.rmtree(folder / "cache", ignore_errors=True)
            runs.append((timed(transcode), timed(swap, environment)))
        seconds = [statistics.median(run[which][0] for run in runs[1:]) for which in range(2)]
        print("| | Seconds | Peak memory | Size | PSNR away from the face |\n| --- | --- | --- | --- | --- |")
        for which, (label, decibels) in enumerate(
            zip(("ffmpeg", "facedouble"), fidelity(given.plate, [plain, swapped]), strict=True)
        ):
            memory, size = max(run[which][1] for run in runs[1:]), (plain, swapped)[which].stat().st_size / 1e6
            print(f"| {label} | {seconds[which]:.1f} | {memory:.0f} MB | {size:.1f} MB | {decibels:.2f} dB |")
        print(f"\n{seconds[1] / seconds[0]:.2f} times the transcode")


if __name__ == "__main__":
    main()
