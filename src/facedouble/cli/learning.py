"""The commands that build training data and train."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import facedouble
from facedouble.cli import terminal
from facedouble.cli.options import Cluster, Json

app = typer.Typer()

Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]
Afresh = Annotated[bool, Option("--overwrite", help="Start afresh, rather than resume what is there.")]


@app.command(epilog="Example: facedouble pairs clips -o data")
def pairs(
    clips: Annotated[Path, Argument(help="A folder of videos.")],
    output: Annotated[Path, Option("-o", "--output", metavar="DATA", help="The data set's folder.")],
    faces: Annotated[Path | None, Option(metavar="DIR", help="Portraits to put in, not other clips' faces.")] = None,
    size: Annotated[int, Option(metavar="PIXELS", help="Of the square crops.")] = 640,
    frames: Annotated[int, Option(metavar="N", help="About how long a sample is.")] = 200,
    swaps: Annotated[int, Option(metavar="N", help="Faces to put into each clip.")] = 1,
    held_out: Annotated[float, Option(metavar="SHARE", help="Of the clips, for validation.")] = 0.1,
    seed: Seed = 0,
    overwrite: Afresh = False,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Build a Face2Face data set from a folder of clips, or resume one."""
    with terminal.progress() as progress:
        report = facedouble.pairs(
            clips, output, faces=faces, size=size, frames=frames, swaps=swaps, held_out=held_out, seed=seed,
            overwrite=overwrite, cluster=cluster, progress=progress,
        )  # fmt: skip
    lines = [f"Wrote {report.output}: {len(report.train)} samples to train on and {len(report.validation)} held out."]
    if report.dropped:
        lines.append(f"{len(report.dropped)} dropped; {report.output / 'dropped.jsonl'} says why.")
    terminal.show(lines, report.as_json(), json)


@app.command(epilog="Example: facedouble train livingswap --data data --preset tiny -o checkpoint")
def train(
    model: Annotated[str, Argument(help="livingswap or hifivfs")],
    data: Annotated[Path, Option(metavar="DIR", help="A data set from `pairs`.")],
    preset: Annotated[str, Option(metavar="NAME", help="14b, 1.3b or tiny; for hifivfs, svd or tiny.")],
    output: Annotated[Path, Option("-o", "--output", metavar="CHECKPOINT", help="The checkpoint's folder.")],
    steps: Annotated[int | None, Option(metavar="N", help="In all, with those before a resume.")] = None,
    batch: Annotated[int | None, Option(metavar="N", help="Examples a step, over all GPUs.")] = None,
    learning_rate: Annotated[float | None, Option(metavar="RATE", help="AdamW's.")] = None,
    lora: Annotated[int | None, Option(metavar="RANK", help="Train only an adapter.")] = None,
    ablate: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="no-keyframes, no-identity or inpainting; for hifivfs, no-latent, id-plus, "
            "no-adversarial or no-detailed-identity. Repeat it.",
        ),
    ] = None,
    grayscale_keyframes: Annotated[
        bool, Option("--grayscale-keyframes", help="Learn to take colour from the plate alone.")
    ] = False,
    start_from: Annotated[Path | None, Option(metavar="CHECKPOINT", help="Fine-tune this one.")] = None,
    distil: Annotated[bool, Option("--distil", "--distill", help="Teach a 4-step student from --start-from.")] = False,
    backbone: Annotated[Path | None, Option(metavar="DIR", help="Your own copy, in diffusers' layout.")] = None,
    size: Annotated[int | None, Option(metavar="PIXELS", help="Of the squares.")] = None,
    frames: Annotated[int | None, Option(metavar="N", help="Of a chunk; 4k + 1 for livingswap.")] = None,
    excerpts: Annotated[int | None, Option(metavar="N", help="Chunks to take from each sample.")] = None,
    cache_latents: Annotated[bool | None, Option(help="Encode each excerpt once, and keep it on disk.")] = None,
    gradient_checkpointing: Annotated[bool | None, Option(help="Trade time for memory.")] = None,
    save_every: Annotated[int | None, Option(metavar="N", help="Steps between checkpoints and samples.")] = None,
    seed: Seed = 0,
    overwrite: Afresh = False,
    json: Json = False,
) -> None:
    """Train a diffusion engine, or resume its training."""
    with terminal.progress() as progress:
        report = facedouble.train(
            model, data, output, preset=preset, steps=steps, batch=batch, learning_rate=learning_rate, lora=lora,
            ablate=ablate or (), grayscale_keyframes=grayscale_keyframes, start_from=start_from, backbone=backbone,
            size=size, frames=frames, excerpts=excerpts, cache_latents=cache_latents,
            gradient_checkpointing=gradient_checkpointing, save_every=save_every, seed=seed, overwrite=overwrite,
            distil=distil, progress=progress,
        )  # fmt: skip
    loss = "there was nothing left to do" if report.loss is None else f"the last loss was {report.loss:.4f}"
    lines = [
        f"{report.output} is at step {report.steps}; {loss}.",
        f"Curves: tensorboard --logdir {report.output / 'logs'}",
    ]
    terminal.show(lines, report.as_json(), json)
