"""The Python API: the same verbs as the commands. Bad input raises `InputError`, with the command's one line."""

import os
from collections.abc import Sequence
from pathlib import Path

from facedouble.aliases import PathLike, Progress
from facedouble.errors import InputError
from facedouble.jobs.batch import clips_in, run_batch
from facedouble.jobs.casting.brief import Brief, CastLike
from facedouble.jobs.casting.choosing import Who, WhoLike
from facedouble.jobs.casting.sources import FaceLike
from facedouble.jobs.demo import run_demo
from facedouble.jobs.hiding.options import HidingOptions
from facedouble.jobs.hiding.regions import Region
from facedouble.jobs.keyframe_export import run_keyframes
from facedouble.jobs.moments import Moment
from facedouble.jobs.order import Order
from facedouble.jobs.report import BatchReport, Report, Roster, Verdict
from facedouble.jobs.roster import run_faces
from facedouble.jobs.swapping import run_swap
from facedouble.jobs.verifying import run_verify
from facedouble.jobs.workshop import Workshop
from facedouble.keyframing.editors import EditorLike
from facedouble.media.pass_writers import Pass
from facedouble.tracking.recogniser import Recogniser
from facedouble.weights import ModelStatus, fetch_all, list_models

MomentLike = int | float | str


def swap(
    plate: PathLike | Sequence[PathLike],
    face: FaceLike | None = None,
    output: PathLike | None = None,
    *,
    who: WhoLike | None = None,
    cast: CastLike | None = None,
    engine: str = "mesh",
    checkpoint: PathLike | None = None,
    keyframes: PathLike | None = None,
    keyframe_interval: int | None = None,
    grayscale_keyframes: bool = False,
    editor: EditorLike | None = None,
    start: MomentLike | None = None,
    end: MomentLike | None = None,
    matte: PathLike | None = None,
    layer: PathLike | None = None,
    stmap: PathLike | None = None,
    holdout: PathLike | None = None,
    codec: str | None = None,
    lossless: bool = False,
    colorspace: str | None = None,
    overwrite: bool = False,
    consent: PathLike | None = None,
    cluster: str | None = None,
    recogniser: Recogniser | None = None,
    progress: Progress | None = None,
) -> Report | BatchReport:
    """Replaces a face in a video, a sequence or a still, and writes the labelled result.

    `face` is a portrait, a folder or list of them, or "synthetic[:SEED,SEX,AGE]". `who` is a number, several,
    a picture or "all", and `cast` maps those to faces. An int for `start` or `end` is a frame, and a float is
    seconds.

    A list of plates or a folder of clips is a batch: `output`, `matte`, `layer` and `stmap` are then folders, and a
    bad plate is listed in the `BatchReport` instead of raising.

    `cluster` is "local" or a Ray head node's HOST:PORT, over which the work is then shared out.
    """
    plates, is_batch = _plates(plate)
    passes = {Pass.MATTE: matte, Pass.LAYER: layer, Pass.STMAP: stmap}
    order = Order(
        plate=plates[0],
        output=_path(output),
        engine=engine,
        checkpoint=_path(checkpoint),
        start=_moment("--start", start),
        end=_moment("--end", end),
        passes={kind: Path(path) for kind, path in passes.items() if path is not None},
        holdout=_path(holdout),
        codec=codec,
        lossless=lossless,
        colorspace=colorspace,
        overwrite=overwrite,
        consent=_path(consent),
    )
    brief = Brief(face, who, cast, keyframes, keyframe_interval, grayscale_keyframes, editor)
    if not is_batch:
        return run_swap(order, brief, Workshop(recogniser, progress), cluster)
    return run_batch(plates, order, brief, Workshop(recogniser, progress), cluster)


def hide(
    plate: PathLike | Sequence[PathLike],
    output: PathLike | None = None,
    *,
    who: WhoLike = "all",
    spare: WhoLike | None = None,
    face: FaceLike | None = None,
    stand_in: PathLike | None = None,
    blur: bool = False,
    region: str | Sequence[str] = (),
    review: PathLike | None = None,
    codec: str | None = None,
    lossless: bool = False,
    colorspace: str | None = None,
    overwrite: bool = False,
    recogniser: Recogniser | None = None,
    progress: Progress | None = None,
) -> Report | BatchReport:
    """Gives people other faces, blurs wherever a face might still show, and drops telling metadata.

    `spare` names people to leave alone. The faces are made up, and kept in the private file `stand_in` if one is named,
    unless `face` is a volunteer's portrait or `blur` is set. `region` is "X,Y,W,H[@FIRST-LAST]" or a list of those.
    `review` is a folder for a page to check before publishing. A batch is as for `swap`.
    """
    from facedouble.jobs.hiding.job import run_hide  # here, so that a swap need not wait for its libraries

    plates, is_batch = _plates(plate)
    order = Order(
        plate=plates[0],
        output=_path(output),
        codec=codec,
        lossless=lossless,
        colorspace=colorspace,
        overwrite=overwrite,
    )
    options = HidingOptions(
        who=Who.parse(who),
        spare=None if spare is None else Who.parse(spare),
        face=face,
        stand_in=_path(stand_in),
        blur=blur,
        regions=tuple(map(Region.parse, [region] if isinstance(region, str) else region)),
        review=_path(review),
    )
    return run_hide(plates if is_batch else [], order, options, Workshop(recogniser, progress))


def faces(
    plate: PathLike,
    output: PathLike | None = None,
    *,
    colorspace: str | None = None,
    overwrite: bool = False,
    recogniser: Recogniser | None = None,
    progress: Progress | None = None,
) -> Roster:
    """Lists a plate's shots and people, and writes a contact sheet of them to `output` or beside the plate."""
    return run_faces(Path(plate), _path(output), colorspace, overwrite, Workshop(recogniser, progress))


def keyframes(
    plate: PathLike,
    face: FaceLike | None = None,
    output: PathLike | None = None,
    *,
    who: WhoLike | None = None,
    cast: CastLike | None = None,
    keyframe_interval: int | None = None,
    editor: EditorLike | None = None,
    start: MomentLike | None = None,
    end: MomentLike | None = None,
    colorspace: str | None = None,
    overwrite: bool = False,
    consent: PathLike | None = None,
    recogniser: Recogniser | None = None,
    progress: Progress | None = None,
) -> Report:
    """Writes the swapped keyframes into the folder `output`, to be retouched and handed to `swap`."""
    order = Order(
        plate=Path(plate),
        output=_path(output),
        start=_moment("--start", start),
        end=_moment("--end", end),
        colorspace=colorspace,
        overwrite=overwrite,
        consent=_path(consent),
    )
    brief = Brief(face, who, cast, keyframe_interval=keyframe_interval, editor=editor)
    return run_keyframes(order, brief, Workshop(recogniser, progress))


def verify(file: PathLike) -> Verdict:
    """Whether a file, a sequence or a folder of frames is labelled as synthetic, and whether a face is watermarked."""
    return run_verify(Path(file), Workshop())


def demo(output: PathLike = "facedouble-demo", *, progress: Progress | None = None) -> Report:
    """Makes a plate and a synthetic face, and writes the swap and a before/after picture into the folder `output`."""
    return run_demo(Path(output), Workshop(progress=progress))


def models(*, fetch: bool = False, output: PathLike | None = None) -> list[ModelStatus]:
    """Lists the models. `fetch` gets the missing ones, and `output` is a folder to copy them into for offline use."""
    return fetch_all(_path(output)) if fetch or output else list_models()


def _plates(given: PathLike | Sequence[PathLike]) -> tuple[list[Path], bool]:
    """And whether they are a batch."""
    if isinstance(given, str | os.PathLike):
        return [Path(given)], bool(clips_in(Path(given)))
    if not (plates := list(map(Path, given))):
        raise InputError("No plate was given. Name a video, a still, a sequence or a folder of clips.")
    return plates, True


def _path(given: PathLike | None) -> Path | None:
    return None if given is None else Path(given)


def _moment(flag: str, given: MomentLike | None) -> Moment | None:
    return None if given is None else Moment.parse(flag, given)
