"""Who gets which face, as the user said it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from facedouble.aliases import PathLike
from facedouble.engines.interface import Engine
from facedouble.errors import InputError
from facedouble.jobs.casting.choosing import Who, WhoLike, split_cast
from facedouble.jobs.casting.sources import FaceLike
from facedouble.keyframing.editors import EditorLike

CastLike = Mapping[WhoLike, FaceLike] | Sequence[str]


@dataclass(frozen=True)
class Brief:
    face: FaceLike | None = None
    who: WhoLike | None = None
    cast: CastLike | None = None
    keyframes: PathLike | None = None
    keyframe_interval: int | None = None
    grayscale_keyframes: bool = False
    editor: EditorLike | None = None
    hiding: bool = False


def check_brief(brief: Brief, engine: Engine) -> None:
    supplied = brief.keyframes is not None or brief.editor is not None
    for wrong, message in (
        (
            brief.face is None and not brief.cast and brief.keyframes is None,
            "No face was given. Name a portrait with --face.",
        ),
        (
            brief.cast and brief.who is not None and brief.face is None,
            "--who needs a --face. With --cast alone, leave it out.",
        ),
        (
            brief.cast and brief.who is None and brief.face is not None,
            "Beside --cast, --face needs --who to say whose it is.",
        ),
        (supplied and not engine.takes_keyframes, f"The {engine.name} engine takes no keyframes. Leave them out."),
        (
            brief.keyframes is not None and brief.editor is not None,
            "--keyframes and --editor both give the keyframes. Use one.",
        ),
        (
            brief.grayscale_keyframes and not supplied,
            "--grayscale-keyframes has none to work on. Add --keyframes or --editor.",
        ),
        (brief.keyframe_interval is not None and brief.keyframe_interval < 1, "--keyframe-interval must be 1 or more."),
    ):
        if wrong:
            raise InputError(message)


def whos_and_faces(brief: Brief) -> list[tuple[Who | None, FaceLike | None]]:
    pairs: list[tuple[Who | None, FaceLike | None]]
    if isinstance(brief.cast, Mapping):
        pairs = [(Who.parse(who), face) for who, face in brief.cast.items()]
    else:
        pairs = [split_cast(entry) for entry in brief.cast or ()]
    if brief.face is not None or not pairs:
        pairs.append((None if brief.who is None else Who.parse(brief.who), brief.face))
    return pairs
