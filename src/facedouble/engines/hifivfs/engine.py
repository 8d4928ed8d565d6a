"""HiFiVFS as an engine. The mesh engine gives it masks and surface places."""

import collections
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facedouble.diffusion import squares
from facedouble.diffusion.patches import patch_from
from facedouble.diffusion.sitting import sitting
from facedouble.engines.hifivfs.coders import pixels_of
from facedouble.engines.hifivfs.model import HiFiVFS, Square, Weights
from facedouble.engines.hifivfs.presets import NAME
from facedouble.engines.hifivfs.recognition import Identity
from facedouble.engines.hifivfs.sizing import DECODED
from facedouble.engines.interface import Keyframe, Patch, Role
from facedouble.engines.mesh import MeshTake
from facedouble.tracking import recogniser
from facedouble.tracking.crop import Crop

_RUN_UP = 3  # windows; what one passes on through the frames that it shares fades from each to the next


class HiFiVFSEngine:
    name = NAME
    margin = squares.MARGIN
    takes_keyframes = False

    def __init__(self, checkpoint: Path) -> None:
        self._weights = Weights(checkpoint)

    @functools.cached_property
    def _model(self) -> HiFiVFS:
        """Loaded last, so that a bad plate or portrait never costs a download."""
        return self._weights.load()

    def begin(self, role: Role) -> "HiFiVFSTake":
        return HiFiVFSTake(role, self._model)

    def run_up(self, role: Role, numbers: Sequence[int], supplied: list[int], number: int) -> int:
        """A few windows back, in step with the windows and the decoder's groups of a run from the top."""
        settings = self._weights.settings
        period = math.lcm(settings.frames - settings.shared_frames, DECODED)
        return numbers[max(number - numbers[0] - _RUN_UP * settings.frames, 0) // period * period]


@dataclass(frozen=True)
class _Waiting:
    """What a frame needs once the model returns it. The matte and places are the mesh engine's."""

    crop: Crop
    matte: np.ndarray
    places: np.ndarray


class HiFiVFSTake:
    def __init__(self, role: Role, model: HiFiVFS) -> None:
        self._role, self._model, self._editor = role, model, MeshTake(role)
        self._windows = squares.steady_windows(role.track)
        self.wanted = self._editor.wanted
        self._first_studied: Crop | None = None

    def study(self, crop: Crop) -> None:
        self._editor.study(crop)
        self._first_studied = self._first_studied or crop

    def render(self, crops: Iterator[Crop], keyframes: Iterator[Keyframe]) -> Iterator[Patch]:
        crops, editor_crops = itertools.tee(crops)
        drafts = zip(crops, self._editor.render(editor_crops, keyframes), strict=True)
        if (first := next(drafts, None)) is None:
            return
        waiting: collections.deque[_Waiting] = collections.deque()

        def cut(crop: Crop, draft: Patch) -> Square:
            waiting.append(_Waiting(crop, draft.matte, draft.places))
            where = crop, self._windows[crop.number], self._model.settings.size
            mask = squares.cut_mask(draft.matte * (1 - crop.cover), *where)
            return squares.cut(crop.rgb, *where), mask, self._pose(crop.number)

        given = itertools.starmap(cut, itertools.chain([first], drafts))
        for made in self._model.swap(given, self._identity, seed=first[0].number):
            frame = waiting.popleft()
            yield patch_from(made, frame.crop, self._windows[frame.crop.number], frame.matte, frame.places)

    def _pose(self, number: int) -> np.ndarray:
        return squares.draw_pose(self._role.track.mesh_at(number), self._windows[number], self._model.settings.size)

    @functools.cached_property
    def _identity(self) -> Identity:
        if (head := self._role.face.picture) is not None:
            return self._model.recogniser(pixels_of(face_in(head)[None], self._model.device))
        crop = self._first_studied
        assert crop
        square = sitting(self._editor, crop, self._windows[crop.number], self._model.settings.size)
        return self._model.identity_in(square, self._pose(crop.number))


def face_in(head: np.ndarray) -> np.ndarray:
    """The recogniser's aligned face, which is the middle of a picture from `head_picture`."""
    zoom = np.ptp(recogniser.HEAD_TEMPLATE) / np.ptp(recogniser.TEMPLATE)
    edge = round((len(head) - zoom * recogniser.SIZE) / 2)
    return cv2.resize(head[edge:-edge, edge:-edge], (recogniser.SIZE,) * 2, interpolation=cv2.INTER_AREA)
