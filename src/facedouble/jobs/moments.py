"""`--start` and `--end`: a frame's number, or a time from the start of the plate."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from facedouble.errors import InputError
from facedouble.tracking.track import Analysis

_FRAME = re.compile(r"[0-9]{1,12}")
_TIME = re.compile(r"(?:(?:([0-9]{1,4}):)?([0-9]{1,4}):)?([0-9]{1,8}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})s?")
_ROUNDING = 1e-3  # seconds: containers such as Matroska keep times in milliseconds


@dataclass(frozen=True)
class Moment:
    flag: str
    text: str
    frame: int | None = None
    seconds: float = 0.0

    @classmethod
    def parse(cls, flag: str, given: int | float | str) -> Self:
        """`120` is a frame; `4.5`, `4s`, `1:02.5` and `0:01:02.5` are times."""
        text = str(np.format_float_positional(given, 9, trim="0") if isinstance(given, float) else given).strip()
        if _FRAME.fullmatch(text):
            return cls(flag, text, frame=int(text))
        if match := _TIME.fullmatch(text):
            hours, minutes, seconds = (float(part or 0) for part in match.groups())
            return cls(flag, text, seconds=3600 * hours + 60 * minutes + seconds)
        raise InputError(f"{flag} {text!r}: not a frame or a time. Write a frame as 120, or a time as 4.5s or 1:02.5.")

    def number(self, analysis: Analysis) -> int:
        """The frame on screen at this moment; past the end, a number that is past the end."""
        if self.frame is not None:
            return self.frame
        step = float(np.median(np.diff(analysis.times))) if analysis.frames > 1 else 1.0
        edges = np.append(analysis.times, analysis.times[-1] + step)
        return analysis.numbers[0] + int(np.searchsorted(edges, self.seconds + _ROUNDING, side="right")) - 1


def frames_between(start: Moment | None, end: Moment | None, analysis: Analysis) -> range:
    whole = analysis.numbers
    first = start.number(analysis) if start else whole[0]
    last = end.number(analysis) if end else whole[-1]
    for moment, outside in ((start, first not in whole), (end, last < whole[0])):
        if moment and outside:
            raise InputError(f"{moment.flag} {moment.text}: the plate has frames {whole[0]} to {whole[-1]}. Name one.")
    if start and end and first > last:
        raise InputError(f"{start.flag} {start.text} is after {end.flag} {end.text}. Exchange them.")
    return range(first, min(last, whole[-1]) + 1)
