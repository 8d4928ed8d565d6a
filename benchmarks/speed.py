"""Times the whole `facedouble swap` command beside a plain transcode of the same clip. Needs `ffmpeg` on the PATH.

python benchmarks/speed.py PLATE PORTRAIT [--runs 3]

Models and compiled kernels are present, and nothing is kept about the clip.
"""

import argparse
import tempfile
from pathlib import Path

import av
import numpy as np
from timing import FACEDOUBLE, FFMPEG, H264, Stopwatch

from facedouble.box import Box
from facedouble.surface import landmarks


def fidelity(plate: Path, results: list[Path]) -> list[float]:
    """Each result's luma PSNR against the plate, away from every face."""
    from facedouble.jobs.workshop import Workshop  # only now, as a child's peak memory counts its parent's
    from facedouble.media import open_plate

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
        watch, plain, swapped = Stopwatch(folder), folder / "plain.mp4", folder / "swapped.mp4"
        transcode = [*FFMPEG, "-i", given.plate, *H264, "-c:a", "copy", plain]
        swap = [
            *FACEDOUBLE,
            "swap",
            given.plate,
            "--face",
            given.portrait,
            "--who",
            "all",
            "-o",
            swapped,
            "--overwrite",
        ]
        costs = watch.in_turn([transcode, swap], given.runs)
        print("| | Seconds | Peak memory | Size | PSNR away from the face |\n| --- | --- | --- | --- | --- |")
        rows = zip(
            ("ffmpeg", "facedouble"), costs, (plain, swapped), fidelity(given.plate, [plain, swapped]), strict=True
        )
        for label, cost, file, decibels in rows:
            size = file.stat().st_size / 1e6
            print(f"| {label} | {cost.seconds:.1f} | {cost.megabytes:.0f} MB | {size:.1f} MB | {decibels:.2f} dB |")
        print(f"\n{costs[1].seconds / costs[0].seconds:.2f} times the transcode")


if __name__ == "__main__":
    main()
