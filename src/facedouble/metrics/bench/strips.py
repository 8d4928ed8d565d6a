"""The pictures of a case: its portrait, then the plate beside the swap on a typical frame and on the worst."""

import cv2
import numpy as np

from facedouble.jobs.casting.sources import Portraits
from facedouble.jobs.workshop import Workshop
from facedouble.media import Plate, frame_from_array
from facedouble.metrics.catalogue import EXPRESSION, FLICKER, GAZE, LIGHT, POSE
from facedouble.metrics.measuring import Reading
from facedouble.metrics.subject import Subject
from facedouble.tracking.mesh_network import window_around

_TILE = 208  # pixels; five fill the report's width
_FAULTS = (EXPRESSION, POSE, GAZE, LIGHT, FLICKER)  # known for every frame, and plain to see beside the plate


def telling_frames(readings: list[Reading]) -> tuple[int, int]:
    """The median frame and the worst, by the sum of their errors as shares of the penalties."""
    ordered = sorted(readings, key=lambda r: (r.lost, sum(r.values.get(m, 0) / m.penalty for m in _FAULTS)))
    return ordered[len(ordered) // 2].number, ordered[-1].number


def draw_strip(
    subject: Subject, swapped: Plate, portrait: Portraits, numbers: tuple[int, int], workshop: Workshop
) -> np.ndarray:
    windows = {number: subject.window_at(number) for number in numbers}
    before, after = (subject.cut_outs(footage, windows, _TILE) for footage in (subject.plate, swapped))
    for number, tile in after.items():  # another tool's result has not been through the guard
        workshop.check(frame_from_array(tile), f"{swapped.path}, frame {number}")
    crop = portrait.crops[0]
    face = window_around(crop.mesh).cut(crop.as_frame(), _TILE, cv2.BORDER_CONSTANT)
    return np.hstack([face, *(tiles[number] for number in numbers for tiles in (before, after))])
