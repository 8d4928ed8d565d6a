"""What `hide` takes besides a swap's options."""

from dataclasses import dataclass
from pathlib import Path

from facedouble.errors import InputError
from facedouble.jobs.casting.choosing import Who
from facedouble.jobs.casting.sources import FaceLike
from facedouble.jobs.hiding.regions import Region


@dataclass(frozen=True, kw_only=True)
class HidingOptions:
    who: Who
    spare: Who | None
    face: FaceLike | None
    stand_in: Path | None
    blur: bool
    regions: tuple[Region, ...]
    review: Path | None

    def check(self, batch: bool) -> None:
        faces = (("--face", self.face is not None), ("--stand-in", self.stand_in), ("--blur", self.blur))
        if len(given := [flag for flag, value in faces if value]) > 1:
            raise InputError(f"{given[0]} and {given[1]} both say what takes a face's place. Use one.")
        if self.spare == Who():
            raise InputError("--spare all would hide nobody. Name the people to leave alone.")
        for flag, value in (
            ("--region", self.regions),
            ("--who by number", self.who.numbers),
            ("--spare by number", self.spare and self.spare.numbers),
        ):
            if batch and value:
                raise InputError(
                    f"{flag} belongs to one plate, and this is a batch. Hide that plate by itself, and keep the same "
                    "faces with --stand-in."
                )
