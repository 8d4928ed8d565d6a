"""The job behind `demo`: makes a plate, swaps it, and shows the two side by side."""

import itertools
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from facedouble.box import Box
from facedouble.jobs.casting.brief import Brief
from facedouble.jobs.demo_inputs import moving_shot
from facedouble.jobs.order import Order
from facedouble.jobs.report import Report
from facedouble.jobs.swapping import run_swap
from facedouble.jobs.workshop import Workshop
from facedouble.media import open_plate, write_picture
from facedouble.media.clips import write_clip
from facedouble.provenance import Delivery

_FACE = "synthetic:3,woman,30y"
_NAMES = (("plate", "mp4"), ("swapped", "mp4"), ("before-after", "png"))
_SHOWN = (0, 19, 56)  # frames


def run_demo(folder: Path, workshop: Workshop) -> Report:
    """Each run takes names that are still free, so that nothing is ever overwritten."""
    for copy in itertools.count(1):
        suffix = f"-{copy}" if copy > 1 else ""
        plate, output, picture = (folder / f"{name}{suffix}.{kind}" for name, kind in _NAMES)
        if not any(path.exists() for path in (plate, output, picture)):
            break
    with Delivery(picture, [picture], [], overwrite=False) as delivery, tempfile.TemporaryDirectory(dir=folder) as work:
        made = write_clip(Path(work, plate.name), moving_shot())
        report = run_swap(Order(plate=made, output=output), Brief(_FACE), workshop)
        write_picture(delivery.scratch_output, np.vstack([_strip(made), _strip(output)]))
        delivery.publish([delivery.scratch_output], engine=report.engine)
        made.replace(plate)
    return replace(report, notes=[f"The plate is {plate}, and {picture} shows before and after."])


def _strip(clip: Path) -> np.ndarray:
    frames = (frame for frame in open_plate(clip).frames() if frame.number in _SHOWN)
    return np.hstack([f.view(Box((f.width - f.height) // 2, 0, f.height, f.height), (360, 360)) for f in frames])
