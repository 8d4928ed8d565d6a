"""Prints the tables of docs/evaluation.md: the mesh engine on a folder of footage, and the speed of scoring.

    python benchmarks/evaluation.py MEDIA

MEDIA holds clips/, portraits/ and pairs.tsv. The recogniser is dlib's, from the `test` extra.
"""

import argparse
import functools
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import facedouble
from facedouble.keyframing.choice import LONGEST_GAP
from facedouble.media import open_plate
from facedouble.metrics.bench.manifest import Manifest
from facedouble.metrics.bench.results import Estimate, Results
from facedouble.metrics.catalogue import OF_A_CLIP, Metric
from facedouble.metrics.folders import result_in

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scenes import DlibRecogniser

RULE, FIXED = "mesh", f"mesh@{LONGEST_GAP}"
TITLES = {RULE: "Rule-based keyframes", FIXED: f"A keyframe every {LONGEST_GAP} frames"}
PIXELS_AT_720P = 1280 * 720


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("media", type=Path)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the benchmark and its reports in this folder")
    parser.add_argument("--jobs", type=int, default=len(TITLES), help="processes, one for each kind of keyframes")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work, recogniser = given.keep or Path(scratch), DlibRecogniser()
        manifest = facedouble.bench_build(
            given.media / "clips", given.media / "portraits", work / "bench", pairs=given.media / "pairs.tsv",
            overwrite=True, recogniser=recogniser,
        )  # fmt: skip
        with ProcessPoolExecutor(given.jobs, get_context("spawn")) as pool:
            runs = list(pool.map(functools.partial(run, work), TITLES))
        failures = (outcome.error for results in runs for outcome in results.failures)
        for trouble in (*manifest.skipped, *runs[0].skipped.values(), *failures):
            print(f"Not scored: {trouble}\n")
        print_scores(runs)
        print_speed(manifest, work / "bench", runs[0].output, recogniser)


def run(work: Path, engine: str) -> Results:
    return facedouble.bench_run(
        work / "bench", work / engine, engine=engine, fvd=False, overwrite=True, recogniser=DlibRecogniser()
    )


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    for cells in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def with_interval(metric: Metric, estimate: Estimate | None) -> str:
    ends = f" ({'–'.join(map(metric.text, estimate.interval))})" if estimate and estimate.interval else ""
    return metric.text(estimate.value if estimate else None) + ends


def print_scores(runs: list[Results]) -> None:
    means = [results.tables[0].rows[0] for results in runs]
    rows = [[m.heading, *(with_interval(m, row.estimates[m.key]) for row in means)] for m in OF_A_CLIP]
    print_table([f"{runs[0].tables[0].cases} pairs", *(TITLES[row.method] for row in means)], rows)
    by_tag = [
        [table.split, str(table.cases), *(metric.text(table.rows[0].value(metric.key)) for metric in OF_A_CLIP)]
        for table in runs[0].tables[1:]
    ]
    print_table([TITLES[RULE], "Pairs", *(metric.heading for metric in OF_A_CLIP)], by_tag)


def print_speed(manifest: Manifest, bench: Path, output: Path, recogniser: DlibRecogniser) -> None:
    """Times `evaluate` on the clip nearest to 720p, with its tracking and again with that cached."""
    plates = {clip.name: open_plate(bench / clip.path) for clip in manifest.clips}
    case = min(manifest.cases, key=lambda c: abs(plates[c.clip].width * plates[c.clip].height - PIXELS_AT_720P))
    plate, swapped = plates[case.clip], result_in(output / "swaps" / RULE, case.name)
    recogniser.name += f" {time.time_ns()}"  # tracking is cached under this name
    rows = []
    for title in ("With tracking", "Tracking cached"):
        wall, cpu = time.perf_counter(), time.process_time()
        score = facedouble.evaluate(plate.path, swapped, bench / case.face, recogniser=recogniser)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        speeds = f"{score.frames / wall:.0f}", f"{score.frames / plate.rate / wall:.1f}"
        rows.append([title, *speeds, f"{1000 * cpu / score.frames:.0f}"])
    setting = f"Scoring {plate.width}×{plate.height} at {plate.rate:.0f} fps, {os.cpu_count()} cores"
    print_table([setting, "Frames a second", "Times real time", "CPU ms a frame"], rows)


if __name__ == "__main__":
    main()
