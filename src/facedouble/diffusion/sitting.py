"""A made-up face has no portrait, so it sits for one: on the same frame, whichever part of a track is rendered."""

import numpy as np

from facedouble.diffusion import squares
from facedouble.engines.interface import Take
from facedouble.surface import maps
from facedouble.tracking.crop import Crop
from facedouble.tracking.window import Window


def sitting(editor: Take, crop: Crop, window: Window, size: int) -> np.ndarray:
    """The editor's swap of this crop, as a square."""
    [draft] = editor.render(iter([crop]), iter(()))
    return squares.cut(maps.mix(crop.rgb, draft.rgb, draft.matte * (1 - crop.cover)), crop, window, size)
