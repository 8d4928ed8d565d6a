"""The commands that measure swaps."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import facedouble
from facedouble.cli import terminal
from facedouble.cli.options import Cluster, Colorspace, Json, Overwrite, Who

app = typer.Typer()
bench = typer.Typer(
    help="Build a benchmark from your footage, and score engines or other tools.",
    epilog="Example: facedouble bench build clips --faces portraits -o bench",
    no_args_is_help=True,
)
app.add_typer(bench, name="bench")

Protocol = Annotated[
    str, Option(metavar="NAME", help="cinefacebench (all frames), ff++ (10 a clip) or vfhq-fs (the first 64).")
]
NoFvd = Annotated[bool, Option("--no-fvd", help="Skip the Fréchet distance over the set, which is slow on a CPU.")]


@app.command(epilog="Example: facedouble evaluate shot.mov shot.swapped.mov --face her.jpg")
def evaluate(
    plate: Annotated[Path, Argument(help="The footage before the swap, or a folder of clips.")],
    swapped: Annotated[Path, Argument(help="Any tool's swap of it, or a folder of swaps with the same names.")],
    face: Annotated[str, Option(metavar="PORTRAIT|FOLDER|synthetic[:SEED]", help="The face that was put in.")],
    who: Who = None,
    gallery: Annotated[Path | None, Option(metavar="DIR", help="Other people's portraits, for retrieval.")] = None,
    protocol: Protocol = "cinefacebench",
    no_fvd: NoFvd = False,
    colorspace: Colorspace = None,
    json: Json = False,
) -> None:
    """Score a swap: identity, expression, pose, shape, gaze, light and steadiness."""
    from facedouble.metrics.summaries import score_lines

    with terminal.progress() as progress:
        score = facedouble.evaluate(
            plate, swapped, face, who=who, gallery=gallery, protocol=protocol, fvd=not no_fvd, colorspace=colorspace,
            progress=progress,
        )  # fmt: skip
    terminal.show(score_lines(score), score.as_json(), json)


@bench.command(epilog="Example: facedouble bench build clips --faces portraits -o bench")
def build(
    clips: Annotated[Path, Argument(help="A folder of videos, or of folders of frames.")],
    faces: Annotated[Path, Option(metavar="DIR", help="The pool: one portrait for each person.")],
    output: Annotated[Path, Option("-o", "--output", metavar="BENCH", help="A new folder for the benchmark.")],
    protocol: Protocol = "cinefacebench",
    pairs: Annotated[Path | None, Option(metavar="CSV", help="Your own pairs: a clip and a face a line.")] = None,
    seed: Annotated[int, Option(metavar="N", help="For whatever is drawn by lot.")] = 0,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Pair each clip with its most and least similar face, and tag what makes it difficult."""
    from facedouble.metrics.summaries import manifest_lines

    with terminal.progress() as progress:
        manifest = facedouble.bench_build(
            clips, faces, output, protocol=protocol, pairs=pairs, seed=seed, overwrite=overwrite, progress=progress
        )
    terminal.show([*manifest_lines(manifest), f"Wrote {output}."], manifest.as_json(), json)


@bench.command(epilog="Example: facedouble bench run bench --engine mesh --results other-tool -o results")
def run(
    folder: Annotated[Path, Argument(metavar="BENCH", help="What `bench build` wrote.")],
    output: Annotated[Path, Option("-o", "--output", metavar="RESULTS", help="A run into it again resumes.")],
    engine: Annotated[
        list[str] | None,
        Option(metavar="NAME[@INTERVAL][=CHECKPOINT]", help="An engine; mesh@80 has fixed keyframes. Repeat it."),
    ] = None,
    results: Annotated[
        list[str] | None, Option(metavar="[NAME=]DIR", help="Another tool's swaps, named after the cases. Repeat it.")
    ] = None,
    no_fvd: NoFvd = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Swap and score everything afresh.")] = False,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Score engines and other tools on a benchmark, and write JSON, CSV and an HTML report."""
    from facedouble.metrics.summaries import results_lines

    with terminal.progress() as progress:
        found = facedouble.bench_run(
            folder, output, engine=engine or (), results=results or (), fvd=not no_fvd, overwrite=overwrite,
            cluster=cluster, progress=progress,
        )  # fmt: skip
    terminal.show(results_lines(found), found.as_json(), json)
