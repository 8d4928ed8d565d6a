"""The ways of drawing a new face on a track."""

from pathlib import Path
from typing import TYPE_CHECKING

from facedouble.diffusion.extra import require_extra
from facedouble.errors import FacedoubleError, InputError

if TYPE_CHECKING:  # an engine's networks must import without the tracking libraries
    from facedouble.engines.interface import Engine

ENGINES = ("mesh", "livingswap", "hifivfs")


def open_engine(name: str, checkpoint: Path | None = None) -> "Engine":
    if name == "mesh":
        if checkpoint:
            raise InputError(
                "--checkpoint is not for the mesh engine, which needs none. Leave it out, or add --engine."
            )
        from facedouble.engines.mesh import MeshEngine

        return MeshEngine()
    if name == "livingswap":
        require_extra("The livingswap engine")
        from facedouble.engines.livingswap.engine import LivingSwapEngine

        return LivingSwapEngine(checkpoint)
    if name == "hifivfs":
        if not checkpoint:
            raise InputError(
                "--engine hifivfs needs --checkpoint, as no weights are published. Train one with: "
                "facedouble train hifivfs --data DATA --preset svd -o CHECKPOINT"
            )
        require_extra("The hifivfs engine")
        from facedouble.engines.hifivfs.engine import HiFiVFSEngine

        return HiFiVFSEngine(checkpoint)
    raise InputError(f"--engine {name!r}: this version has no such engine. Use mesh, livingswap or hifivfs.")


def why_not(name: str, checkpoint: Path | None = None) -> str | None:
    """The line with which `swap` would refuse this engine here, or None if it can run. Nothing is downloaded."""
    try:
        open_engine(name, checkpoint)
    except FacedoubleError as error:
        return str(error)
    return None
