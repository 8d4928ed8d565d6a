"""The ways of drawing a new face on a track."""

from pathlib import Path

from facedouble.engines.interface import Engine
from facedouble.errors import InputError


def open_engine(name: str, checkpoint: Path | None = None) -> Engine:
    if name == "mesh":
        if checkpoint:
            raise InputError(
                "--checkpoint is not for the mesh engine, which needs none. Leave it out, or add --engine."
            )
        from facedouble.engines.mesh import MeshEngine

        return MeshEngine()
    raise InputError(f"--engine {name!r}: this version has no such engine. Use mesh.")
