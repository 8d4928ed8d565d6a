"""The Fréchet distance between a set of plates and their swaps, as videos."""

from dataclasses import dataclass, replace

import numpy as np

from facedouble.media import Plate
from facedouble.metrics.catalogue import OF_A_SET, Values
from facedouble.metrics.protocols import spread
from facedouble.metrics.subject import Subject
from facedouble.metrics.video_networks import LENGTH, SIZE, VideoNetwork, open_video_network
from facedouble.tracking.window import Window

_MOST_RUNS = 4  # a clip; VFHQ-FS's 64 frames hold as many, and a long clip should not outweigh the others
_LOOSENESS = 1.4  # times the mesh's window: the whole head, as in VFHQ, and room for it to move

Features = list[list[float]]  # a vector for each run of frames


@dataclass(frozen=True)
class Described:
    plate: Features
    swapped: Features


def frechet_distance(these: np.ndarray, those: np.ndarray) -> float:
    """Between Gaussians fitted to two sets of vectors: |μ₁ − μ₂|² + tr(Σ₁ + Σ₂ − 2 √(Σ₁Σ₂)).

    With Σ = RᵀR, the root's trace is the sum of the singular values of R₁R₂ᵀ. That stays exact with fewer vectors than
    dimensions, where a matrix square root does not.
    """
    one, other = _root(these), _root(those)
    spreads = np.square(one).sum() + np.square(other).sum() - 2 * np.linalg.norm(one @ other.T, "nuc")
    return max(float(np.square(these.mean(axis=0) - those.mean(axis=0)).sum() + spreads), 0.0)


def _root(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr((vectors - vectors.mean(axis=0)) / np.sqrt(len(vectors) - 1), "r"))


class Describer:
    def __init__(self, wanted: bool) -> None:
        self.network, self._missing = open_video_network(wanted)
        self._latest: tuple[Subject, Features] | None = None  # a plate's swaps come one after another

    def describe(self, subject: Subject, swapped: Plate) -> Described:
        if not self.network:
            return Described([], [])
        if not self._latest or self._latest[0] is not subject:
            self._latest = subject, _features(self.network, subject, subject.plate)
        return Described(self._latest[1], _features(self.network, subject, swapped))

    def distances(self, clips: list[Described]) -> tuple[Values, dict[str, str]]:
        """The metrics of a set, and why those that are None could not be had."""
        values: Values = {metric.key: None for metric in OF_A_SET}
        if not self.network:
            return values, self._missing
        key = self.network.metric.key
        plates = np.array([vector for clip in clips for vector in clip.plate])
        if len(plates) < 2:
            return values, self._missing | {key: f"it needs two or more runs of {LENGTH} scored frames"}
        swaps = np.array([vector for clip in clips for vector in clip.swapped])
        return values | {key: frechet_distance(plates, swaps)}, self._missing


def _features(network: VideoNetwork, subject: Subject, footage: Plate) -> Features:
    """Each run is seen through one still, upright window on the plate's head, so lost frames are in it as they are."""
    runs = [range(start, start + LENGTH) for start in spread(_starts(subject), _MOST_RUNS)]
    windows: dict[int, Window] = {}
    for run in runs:
        middle = subject.window_at(run[LENGTH // 2])
        windows |= dict.fromkeys(run, replace(middle, side=middle.side * _LOOSENESS, roll=0.0))
    pictures = subject.cut_outs(footage, windows, SIZE)
    return [network(np.stack([pictures[number] for number in run])).tolist() for run in runs]


def _starts(subject: Subject) -> list[int]:
    """Of unbroken runs that don't overlap."""
    starts, length = [], 0
    for number in subject.tracks:
        length = length + 1 if subject.continues(number) else 1
        if length % LENGTH == 0:
            starts.append(number - LENGTH + 1)
    return starts
