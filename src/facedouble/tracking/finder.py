"""Finds the faces in one picture: the detector proposes, and the mesh network confirms."""

import math
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from facedouble.media import Frame
from facedouble.surface.atlas import atlas
from facedouble.tracking.cover import COVERED, CoverNetwork
from facedouble.tracking.detector import Detector, coincide, same_face, tiles
from facedouble.tracking.mesh_network import SIZE, MeshNetwork, Sighting, window_around
from facedouble.tracking.window import Window, transform

_SURE_PRESENCE = 6.0  # log-odds; clear faces score over 15, and face-like clutter seldom over 3


class Finder:
    def __init__(self) -> None:
        self.detector, self._network, self.cover = Detector(), MeshNetwork(), CoverNetwork()

    def settle(self, frame: Frame, window: Window, tries: int = 3) -> Sighting:
        """The mesh near `window`, looked at again until the face sits where the network expects it."""
        for _ in range(tries):
            sighting = self._network(frame, window)
            window = window_around(sighting.mesh)
            if sighting.presence < -3 or framed_alike(window, sighting.window):
                break
        return sighting

    def mirror_error(self, sighting: Sighting) -> float:
        """How far the mesh moves, in the network's pixels, when it is shown the picture's mirror image.

        About 1 on a clear face. Where the network imagines a face, or guesses at a covered one, it is 3 or more.
        """
        mirrored = self._network.locate(sighting.picture[:, ::-1])[0][atlas().mirror, :2] * [-1, 1] + [SIZE - 1, 0]
        return float(
            np.linalg.norm(transform(sighting.window.to_cut_out(SIZE), sighting.mesh) - mirrored, axis=1).mean()
        )

    def covered(self, sighting: Sighting) -> np.ndarray:
        """Per landmark, whether something is in front of it."""
        mesh = transform(sighting.window.to_cut_out(SIZE), sighting.mesh)
        odds = self.cover(sighting.picture, mesh)[..., COVERED]
        x, y = (mesh * (len(odds) / SIZE)).astype(int).clip(0, len(odds) - 1).T
        return cv2.dilate(odds, np.ones((7, 7)))[y, x] > 0.4

    def newcomers(
        self, frame: Frame, candidates: list[Window], known: Iterable[tuple[Window, bool]] = ()
    ) -> Iterator[Sighting]:
        """The faces among the candidates, less those that are `known`: a window each, and whether it is credible."""
        taken = list(known)
        for window in candidates:
            if any(_claims(*other, window) for other in taken):
                continue
            sighting = self.settle(frame, window, tries=4)
            settled = window_around(sighting.mesh)
            if (
                sighting.presence > _SURE_PRESENCE
                and same_face(settled, window)
                and not any(_claims(*other, settled) for other in taken)
            ):
                taken.append((settled, is_credible(sighting, self.mirror_error(sighting))))
                yield sighting

    def candidates(self, frame: Frame) -> list[Window]:
        return self.detector.search(frame, tiles(frame.width * frame.pixel_aspect, frame.height))

    def everyone(self, frame: Frame) -> list[Sighting]:
        """Largest first."""
        found = self.newcomers(frame, self.candidates(frame))
        settled = [self._network(frame, window_around(sighting.mesh)) for sighting in found]
        real = [sighting for sighting in settled if is_credible(sighting, self.mirror_error(sighting))]
        return sorted(real, key=lambda sighting: -sighting.window.side)


def is_credible(sighting: Sighting, mirror_error: float) -> bool:
    """Both networks can take hands, lettering or blurred clutter for a face, but not the same face in a mirror."""
    return mirror_error < (3.5 if sighting.presence > 21 else 2.1)


def _claims(face: Window, credible: bool, candidate: Window) -> bool:
    """Whether the candidate is this face, or a part of it mistaken for a smaller one."""
    if not credible:
        return coincide(face, candidate)
    inside = math.hypot(face.x - candidate.x, face.y - candidate.y) < 0.25 * face.side
    return same_face(face, candidate) or (inside and candidate.side < face.side)


def framed_alike(one: Window, other: Window, slack: float = 1.0) -> bool:
    return (
        math.hypot(one.x - other.x, one.y - other.y) < 0.04 * slack * one.side
        and abs(math.log(one.side / other.side)) < 0.07 * slack
        and abs(math.remainder(one.roll - other.roll, math.tau)) < 0.1 * slack
    )
