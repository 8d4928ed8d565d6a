"""The commands and their flags."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import facedouble
from facedouble import summaries
from facedouble.cli import evaluation, learning, studio, terminal
from facedouble.cli.options import (
    Cast,
    Cluster,
    Codec,
    Colorspace,
    Consent,
    Editor,
    End,
    Face,
    Interval,
    Json,
    Lossless,
    Output,
    Overwrite,
    Plate,
    Plates,
    Start,
    Who,
)

if TYPE_CHECKING:
    from facedouble.jobs.report import BatchReport, Report

NOT_LABELLED = 4  # exit code

app = typer.Typer(
    help="Replace a face in a shot, and keep the performance and the light. Output is always marked as synthetic.",
    epilog="Example: facedouble swap shot.mov --face her.jpg",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command(epilog="Example: facedouble swap shot.mov --face her.jpg --who 2 -o out.mov")
def swap(
    plates: Plates,
    face: Face = None,
    output: Output = None,
    who: Who = None,
    cast: Cast = None,
    engine: Annotated[
        str, Option(metavar="NAME", help="mesh, or with the diffusion extra livingswap or hifivfs.")
    ] = "mesh",
    checkpoint: Annotated[Path | None, Option(metavar="PATH", help="A trained model for a diffusion engine.")] = None,
    keyframes: Annotated[Path | None, Option(metavar="DIR", help="Keyframes, retouched or made elsewhere.")] = None,
    grayscale_keyframes: Annotated[
        bool, Option("--grayscale-keyframes", help="Take structure from keyframes and colour from the plate.")
    ] = False,
    keyframe_interval: Interval = None,
    editor: Editor = None,
    start: Start = None,
    end: End = None,
    matte: Annotated[Path | None, Option(metavar="OUT", help="Also write where the picture was changed.")] = None,
    layer: Annotated[Path | None, Option(metavar="OUT", help="Also write the new face with alpha.")] = None,
    stmap: Annotated[Path | None, Option(metavar="OUT", help="Also write the face's surface as EXR ST maps.")] = None,
    holdout: Annotated[Path | None, Option(metavar="MATTE", help="White where the plate must stay.")] = None,
    codec: Codec = None,
    lossless: Lossless = False,
    colorspace: Colorspace = None,
    overwrite: Overwrite = False,
    consent: Consent = None,
    cluster: Cluster = None,
    json: Json = False,
) -> None:
    """Replace a face."""
    plate = plates[0] if len(plates) == 1 else plates
    with terminal.progress() as progress:
        report = facedouble.swap(
            plate, face, output, who=who, cast=cast, engine=engine, checkpoint=checkpoint, keyframes=keyframes,
            grayscale_keyframes=grayscale_keyframes, keyframe_interval=keyframe_interval, editor=editor, start=start,
            end=end, lossless=lossless, colorspace=colorspace, overwrite=overwrite, consent=consent, progress=progress,
            matte=matte, layer=layer, stmap=stmap, holdout=holdout, codec=codec, cluster=cluster,
        )  # fmt: skip
    _show(report, json)


def _show(report: "Report | BatchReport", json: bool) -> None:
    from facedouble.jobs.report import BatchReport  # here, so that --help need not wait for NumPy

    if isinstance(report, BatchReport):
        terminal.show(summaries.batch_lines(report), report.as_json(), json)
        raise typer.Exit(report.exit_code)
    terminal.show(summaries.report_lines(report), report.as_json(), json)


@app.command(epilog="Example: facedouble hide interview.mp4 -o safe.mp4")
def hide(
    plates: Plates,
    output: Output = None,
    who: Who = "all",
    spare: Annotated[
        str | None, Option(metavar="N[,M]|PICTURE", help="Whom to leave alone, such as an interviewer.")
    ] = None,
    face: Annotated[
        str | None, Option(metavar="PORTRAIT|FOLDER", help="A volunteer's face, not a made-up one.")
    ] = None,
    stand_in: Annotated[
        Path | None, Option(metavar="FILE", help="A private file that keeps the made-up faces for another day.")
    ] = None,
    blur: Annotated[bool, Option("--blur", help="Only blur, and put no face in.")] = False,
    region: Annotated[
        list[str] | None, Option(metavar="X,Y,W,H[@FIRST-LAST]", help="Also blur this box; repeat it.")
    ] = None,
    review: Annotated[
        Path | None, Option(metavar="DIR", help="Write a page to check before publishing. It shows real faces.")
    ] = None,
    codec: Codec = None,
    lossless: Lossless = False,
    colorspace: Colorspace = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Protect people: synthetic faces, and no frame left bare. Voice, hair, ears and body still identify them."""
    with terminal.progress() as progress:
        report = facedouble.hide(
            plates[0] if len(plates) == 1 else plates, output, who=who or "all", spare=spare, face=face,
            stand_in=stand_in, blur=blur, region=region or (), review=review, codec=codec, lossless=lossless,
            colorspace=colorspace, overwrite=overwrite, progress=progress,
        )  # fmt: skip
    _show(report, json)


@app.command(epilog="Example: facedouble faces scene.mov")
def faces(
    plate: Plate, output: Output = None, colorspace: Colorspace = None, overwrite: Overwrite = False, json: Json = False
) -> None:
    """List a plate's shots and people, and write a contact sheet."""
    with terminal.progress() as progress:
        roster = facedouble.faces(plate, output, colorspace=colorspace, overwrite=overwrite, progress=progress)
    terminal.show(summaries.roster_lines(roster), roster.as_json(), json)


@app.command(epilog="Example: facedouble keyframes shot.mov --face her.jpg -o keys")
def keyframes(
    plate: Plate,
    face: Face = None,
    output: Output = None,
    who: Who = None,
    cast: Cast = None,
    keyframe_interval: Interval = None,
    editor: Editor = None,
    start: Start = None,
    end: End = None,
    colorspace: Colorspace = None,
    overwrite: Overwrite = False,
    consent: Consent = None,
    json: Json = False,
) -> None:
    """Write the swapped keyframes as PNGs, to retouch and hand to `swap --keyframes`."""
    with terminal.progress() as progress:
        report = facedouble.keyframes(
            plate, face, output, who=who, cast=cast, keyframe_interval=keyframe_interval, editor=editor, start=start,
            end=end, colorspace=colorspace, overwrite=overwrite, consent=consent, progress=progress,
        )  # fmt: skip
    terminal.show(summaries.report_lines(report), report.as_json(), json)


@app.command(epilog="Example: facedouble verify shot.swapped.mov")
def verify(
    file: Annotated[Path, Argument(help="A file, a sequence or a folder of frames.")], json: Json = False
) -> None:
    """Say whether a file is labelled as synthetic, and whether it is watermarked. Exits with 4 if neither."""
    verdict = facedouble.verify(file)
    found = verdict.label or verdict.watermark
    lines = [f"{file}: {verdict.detail}.", f"Watermark: {verdict.watermark_detail}."]
    caveat = "Finding no mark proves nothing: both marks can be lost or removed, and other tools add neither."
    terminal.show(lines if found else [*lines, caveat], verdict.as_json(), json)
    raise typer.Exit(0 if found else NOT_LABELLED)


@app.command(epilog="Example: facedouble demo -o demo")
def demo(
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Nothing in it is overwritten.")] = Path(
        "facedouble-demo"
    ),
    json: Json = False,
) -> None:
    """Make a plate and a synthetic face, swap them, and say where the result is."""
    with terminal.progress() as progress:
        report = facedouble.demo(output, progress=progress)
    terminal.show(summaries.report_lines(report), report.as_json(), json)


@app.command(epilog="Example: facedouble models -o offline-models")
def models(
    fetch: Annotated[bool, Option("--fetch", help="Fetch whatever is missing now.")] = False,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="Fetch, and fill a folder for FACEDOUBLE_MODELS.")
    ] = None,
    json: Json = False,
) -> None:
    """List the models, their licences and where they are kept."""
    statuses = facedouble.models(fetch=fetch, output=output)
    listed = [dataclasses.asdict(status) | {"path": status.path and str(status.path)} for status in statuses]
    terminal.show(summaries.model_lines(statuses), {"models": listed}, json)


app.add_typer(evaluation.app)
app.add_typer(learning.app)
app.add_typer(studio.app)
