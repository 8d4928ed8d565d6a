"""A job's options, apart from the casting."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from facedouble.jobs.moments import Moment
from facedouble.media import Plate
from facedouble.media.pass_writers import Pass


@dataclass(frozen=True, kw_only=True)
class Order:
    plate: Path
    output: Path | None = None
    engine: str = "mesh"
    checkpoint: Path | None = None
    start: Moment | None = None
    end: Moment | None = None
    passes: Mapping[Pass, Path] = field(default_factory=dict)
    holdout: Path | None = None
    codec: str | None = None
    lossless: bool = False
    colorspace: str | None = None
    overwrite: bool = False
    consent: Path | None = None

    def default_output(self, plate: Plate) -> Path:
        """A MOV holds every codec that can be asked for."""
        usual = plate.default_output()
        return usual.with_suffix(".mov") if self.codec and plate.kind == "video" else usual
