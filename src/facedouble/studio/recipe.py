"""One render's settings, as arguments of `facedouble.swap` and as the command that does the same."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facedouble.media import Plate
from facedouble.media.plate import SWAPPED

Cast = dict[Any, Path | str]  # by person's number: a portrait, a folder of them, or synthetic:SEED

# A MOV holds both passes exactly, with the label inside. A sequence's go in folders.
_PASS_SUFFIXES = {"video": ".mov", "still": ".png", "sequence": ""}


@dataclass(frozen=True)
class Recipe:
    plate: Plate
    colorspace: str | None
    cast: Cast
    keyframes: Path | None
    engine: str = "mesh"
    checkpoint: Path | None = None
    passes: bool = True
    lossless: bool = False

    def outputs(self, folder: Path) -> dict[str, Path]:
        """By `swap`'s argument: a file, or a folder of frames."""
        usual = self.plate.default_output()
        name = usual.parent.name if self.plate.kind == "sequence" else usual.name
        stem, suffix = name.rpartition(SWAPPED)[0], _PASS_SUFFIXES[self.plate.kind]
        if self.plate.kind == "sequence":
            stem = stem.replace(".", "_") + "_"  # after a dot, a folder's name would be taken for a file's
        else:
            stem += "."
        passes = {kind: folder / f"{stem}{kind}{suffix}" for kind in ("matte", "layer") if self.passes}
        return {"output": folder / name} | passes

    def arguments(self, folder: Path) -> dict[str, Any]:
        given = {
            "colorspace": self.colorspace,
            "keyframes": self.keyframes,
            "engine": self.engine != "mesh" and self.engine,
            "checkpoint": self.checkpoint,
            "lossless": self.lossless,
        }
        return {"cast": dict(self.cast)} | {key: value for key, value in given.items() if value} | self.outputs(folder)

    def command(self, folder: Path, named: Callable[[Path], str]) -> str:
        """Made from `arguments`, so that the two can't differ."""

        def word(value: Path | str) -> str:
            return named(value) if isinstance(value, Path) else value

        words, arguments = ["facedouble", "swap", word(self.plate.path)], self.arguments(folder)
        for person, face in sorted(arguments.pop("cast").items()):
            words += ["--cast", f"{person}={word(face)}"]
        for key, value in arguments.items():
            words += [f"--{key}"] if value is True else [f"--{key}", word(value)]
        return shlex.join(words)
