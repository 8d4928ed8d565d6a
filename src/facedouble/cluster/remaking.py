"""Makes again, on a worker, what holds a decoder or a model and so can't be sent."""

import functools
from pathlib import Path

from facedouble.cluster.crew import Remade
from facedouble.engines import open_engine
from facedouble.engines.interface import Engine
from facedouble.media import Plate, open_plate
from facedouble.media.seeking import SeekIndex
from facedouble.media.video import VideoPlate


def plate_again(plate: Plate, colorspace: str | None) -> Remade:
    indexes = plate.indexes if isinstance(plate, VideoPlate) else []
    return plate, functools.partial(_reopened, plate.path, colorspace, indexes)


def engine_again(engine: Engine, checkpoint: Path | None) -> Remade:
    return engine, functools.partial(_kept_engine, engine.name, checkpoint)


def _reopened(path: Path, colorspace: str | None, indexes: list[SeekIndex]) -> Plate:
    plate = open_plate(path, colorspace)
    if isinstance(plate, VideoPlate):
        plate.indexes.extend(indexes)
    return plate


@functools.cache
def _kept_engine(name: str, checkpoint: Path | None) -> Engine:
    """A worker lives for one command, and loads its weights once."""
    return open_engine(name, checkpoint)
