"""The part of a frame around one face, with what is known of it: what an engine works on."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.media import Frame, frame_from_array
from facedouble.surface import atlas, landmarks
from facedouble.tracking.cover import SIDE, CoverNetwork
from facedouble.tracking.cover_matte import CoverMatte, Glance
from facedouble.tracking.mesh_network import SIZE, window_around
from facedouble.tracking.stripes import without_stripes
from facedouble.tracking.window import Window, transform

MARGIN = 0.33  # eye distances around the surface: room for a new jaw, and for the background to give way to it


@dataclass(frozen=True)
class Crop:
    number: int
    box: Box  # in the frame's pixels
    rgb: np.ndarray  # h × w × 3, working space
    mesh: np.ndarray  # 478 × 3, shown pixels from the box's corner
    aspect: float  # of a pixel
    cover: np.ndarray  # h × w: 1 where something is in front of the face

    def pixels(self, points: np.ndarray) -> np.ndarray:
        """Points given like `mesh`, in the pixels of `rgb`."""
        return points / np.array([self.aspect, 1, 1], np.float32)

    def no_finer_than(self, size: int) -> "Crop":
        """Shrunk, if it holds more detail than a surface map this wide can."""
        shrink = size / atlas.SPAN / float(landmarks.eye_distance(self.mesh))
        if shrink >= 1:
            return self
        rgb, cover = (cv2.resize(a, None, None, shrink, shrink, cv2.INTER_AREA) for a in (self.rgb, self.cover))
        return replace(
            self, box=Box(0, 0, *cover.shape[::-1]), rgb=rgb, cover=cover, mesh=(self.mesh + 0.5) * shrink - 0.5
        )

    def as_frame(self) -> Frame:
        """A copy, for the networks to look at."""
        frame = frame_from_array(self.rgb, self.number)
        frame.pixel_aspect = self.aspect
        return frame

    def laid_back(self, picture: np.ndarray, window: Window) -> np.ndarray:
        """A square that was cut through `window`, as a picture of the box, and zero beyond the square."""
        if (side := max(2, round(window.side))) < len(picture):
            picture = cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)
        matrix = window.to_cut_out(len(picture)) * [self.aspect, 1, 1]
        return cv2.warpAffine(picture, matrix, self.box[2:], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

    def reaches(self, mesh: np.ndarray) -> bool:
        """Whether any of another mesh, in the same pixels, may lie in the crop."""
        return not Box.around(self.pixels(atlas.vertices(mesh))).within(self.box.width, self.box.height).empty

    def outline(self, mesh: np.ndarray | None = None) -> np.ndarray:
        """1 on a face's surface and 0 off it: this crop's face, or another mesh in the same pixels."""
        corners = self.pixels(atlas.vertices(self.mesh if mesh is None else mesh))[:, :2]
        mask = np.zeros(self.cover.shape, np.uint8)
        cv2.fillConvexPoly(mask, cv2.convexHull(np.round(corners).astype(np.int32)), (1,))
        return mask.astype(np.float32)


def _evenly_lit(frame: Frame, mesh: np.ndarray) -> np.ndarray:
    """What the cover network is shown. It would take stripes of shadow for bars."""
    picture = window_around(mesh).cut(frame, SIZE)
    return picture if (even := without_stripes(picture)) is None else even


class Cropper:
    def __init__(self, network: CoverNetwork, margin: float = MARGIN) -> None:
        self._network, self._margin = network, margin

    def __call__(
        self, frame: Frame, mesh: np.ndarray, matte: CoverMatte | None = None, glance: Glance | None = None
    ) -> Crop:
        """`glance` spares the network a second look at the same frame."""
        stored = np.array([frame.pixel_aspect, 1, 1], np.float32)
        margin = self._margin * float(landmarks.eye_distance(mesh)) / min(frame.pixel_aspect, 1) + 2
        box = Box.around(atlas.vertices(mesh) / stored, margin).within(frame.width, frame.height)
        if min(box.width, box.height) < 2:  # the face is just out of the frame; any corner will do
            box = Box(0, 0, 2, 2)
        corner = np.array([box.x, box.y, 0], np.float32) * stored
        cover = self._cover(frame, mesh, box, matte or CoverMatte(), glance)
        return Crop(frame.number, box, frame.read(box), mesh - corner, frame.pixel_aspect, cover)

    def glance(self, frame: Frame, mesh: np.ndarray) -> Glance:
        return self._glance(_evenly_lit(frame, mesh), mesh)

    def _glance(self, picture: np.ndarray, mesh: np.ndarray) -> Glance:
        window, points = window_around(mesh), atlas.vertices(mesh)
        points[:, :2] = transform(window.to_cut_out(SIDE), points)
        points[:, 2] *= SIDE / window.side
        return Glance(picture, self._network(picture, transform(window.to_cut_out(SIZE), mesh)), points)

    def _cover(self, frame: Frame, mesh: np.ndarray, box: Box, matte: CoverMatte, glance: Glance | None) -> np.ndarray:
        window = window_around(mesh)
        picture = glance.picture if glance else _evenly_lit(frame, mesh)
        cover = matte(picture, lambda: glance or self._glance(picture, mesh), frame.number)
        from_box = np.array([[frame.pixel_aspect, 0, box.x * frame.pixel_aspect], [0, 1, box.y], [0, 0, 1]])
        matrix, flags = window.to_cut_out(len(cover)) @ from_box, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(cover, matrix, (box.width, box.height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
