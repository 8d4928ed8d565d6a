"""The stretches in which a plate is rendered. Each is kept as soon as it is done, and any machine may render it."""

import itertools
from dataclasses import dataclass

from facedouble.engines.interface import Engine
from facedouble.media import Plate
from facedouble.media.limits import MOST_HD_PIXELS
from facedouble.tracking.track import Span

QUICK_FRAMES = 250  # encoders begin a new group of pictures about this often anyway
SLOW_FRAMES = 100

Findings = list[tuple[int, list[Span], list[Span]]]  # a person, where they were swapped, and where they may still show


@dataclass(frozen=True)
class Segment:
    """A finished one."""

    first: int
    files: list[dict[str, str]]  # for each output: paths within its scratch folder, and their SHA-256
    notes: list[str]
    findings: Findings


def segment_length(plate: Plate, engine: Engine) -> int:
    quick = engine.name == "mesh" and plate.kind == "video" and plate.width * plate.height <= MOST_HD_PIXELS
    return QUICK_FRAMES if quick else SLOW_FRAMES


def segments_of(numbers: range, length: int) -> list[range]:
    """The last takes in a short remainder, as some encoders mistime a stream of a frame or two."""
    starts = numbers[: max(1, len(numbers) - length // 3) : length]
    return list(itertools.starmap(range, itertools.pairwise([*starts, numbers.stop])))
