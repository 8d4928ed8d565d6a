"""`--region`: a box to blur, given by hand."""

import re
from dataclasses import dataclass
from typing import Self

from facedouble.box import Box
from facedouble.errors import InputError
from facedouble.jobs.moments import Moment, frames_between
from facedouble.media import Plate
from facedouble.tracking.track import Analysis

_REGION = re.compile(r"(-?[0-9]{1,6}),(-?[0-9]{1,6}),([0-9]{1,6}),([0-9]{1,6})(?:@([^-]+)(?:-([^-]+))?)?")


@dataclass(frozen=True)
class Region:
    text: str
    box: Box  # in the frame's upright pixels
    first: Moment | None
    last: Moment | None

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _REGION.fullmatch(str(text).replace(" ", ""))
        if not match or (box := Box(*map(int, match.groups()[:4]))).empty:
            raise InputError(
                f"--region {text!r}: not a box. Write X,Y,W,H or X,Y,W,H@FIRST-LAST, as in 40,60,200,50@0-99."
            )
        first, last = (Moment.parse("--region", end) if end else None for end in (match[5], match[6] or match[5]))
        return cls(text, box, first, last)

    def box_in(self, plate: Plate) -> Box:
        if (box := self.box.within(plate.width, plate.height)).empty:
            raise InputError(f"--region {self.text}: it lies outside the {plate.width}×{plate.height} frame. Move it.")
        return box

    def frames(self, analysis: Analysis) -> range:
        return frames_between(self.first, self.last, analysis)
