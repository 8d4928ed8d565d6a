"""Makes one clip's samples (section H): crop, clip, swap, add mask and pose, and drop what failed outright."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facedouble.datasets.clips import Clip
from facedouble.datasets.layout import VIDEOS, Dropped, Sample
from facedouble.datasets.pairing import Pairing
from facedouble.diffusion import squares
from facedouble.engines import open_engine
from facedouble.engines.interface import Role
from facedouble.identity.face import Face
from facedouble.jobs.rendering.part import Part
from facedouble.jobs.rendering.renderer import Renderer
from facedouble.jobs.workshop import Workshop
from facedouble.keyframing.choice import choose
from facedouble.media import Frame, Plate
from facedouble.media.clips import write_clip
from facedouble.provenance import Delivery
from facedouble.tracking.track import Analysis, Person, Track

SHORTEST = 17  # frames: the least that any preset trains on
_CRF = 10  # the truth should teach a model no compression marks
_LEAST_TRUST = 0.5  # on average; below it the tracker guessed more frames than it saw
_LEAST_MASK = 0.02  # of the square; a face in plain view fills about a third
_LEAST_CHANGE = 1.2  # 8-bit levels inside the mask; less is rounding and the watermark

Videos = dict[str, np.ndarray]  # by the names in `VIDEOS`: uint8, frames × size × size × 3


@dataclass(frozen=True)
class Settings:
    size: int
    frames: int
    swaps: int
    held_out: float
    seed: int


@dataclass(frozen=True)
class Outcome:
    samples: list[Sample]
    dropped: list[Dropped]


def pieces(numbers: range, frames: int) -> list[range]:
    """Equal parts of about `frames` frames; none if the track is too short to learn from."""
    if len(numbers) < SHORTEST:
        return []
    count = min(max(1, round(len(numbers) / frames)), len(numbers) // SHORTEST)
    return [numbers[len(numbers) * part // count : len(numbers) * (part + 1) // count] for part in range(count)]


def failure(videos: Videos, trust: np.ndarray) -> str | None:
    """Only outright failures: the paper gained nothing by filtering out poor swaps."""
    inside = videos["mask"][..., 0] > 127
    if trust.mean() < _LEAST_TRUST:
        return "the face was lost on most frames"
    if inside.mean() < _LEAST_MASK:
        return "the face is hidden"
    if np.abs(videos["input"][inside].astype(np.int16) - videos["truth"][inside]).mean() < _LEAST_CHANGE:
        return "the swap changed nothing"
    return None


@dataclass(frozen=True)
class Builder:
    data: Path
    settings: Settings
    pairing: Pairing
    workshop: Workshop

    def build(self, clip: Clip, plate: Plate, analysis: Analysis) -> Outcome:
        outcome = Outcome([], [])

        def drop(person: Person, numbers: range, reason: str) -> None:
            where = f"person {person.number}, frames {numbers[0]}-{numbers[-1]}"
            outcome.dropped.append(Dropped(clip.name, f"{where}: {reason}"))

        for person in analysis.people:
            faces = self.pairing.faces(clip, person, clip.random(self.settings.seed, person.number))
            for track in person.tracks:
                if len(track) < SHORTEST:
                    drop(person, track.numbers, f"shorter than {SHORTEST} frames")
            if not (tracks := [track for track in person.tracks if len(track) >= SHORTEST]):
                continue
            chosen = list(itertools.islice(faces, self.settings.swaps))
            if not chosen:
                drop(person, tracks[0].numbers, "no face could be had to put in")
            for (swap, (name, face)), track in itertools.product(enumerate(chosen), tracks):
                frames = self._squares(plate, analysis, person, track, face)
                for numbers in pieces(track.numbers, self.settings.frames):
                    columns = zip(*itertools.islice(frames, len(numbers)), strict=True)
                    videos = dict(zip(VIDEOS, map(np.stack, columns), strict=True))
                    if reason := failure(videos, track.trust[numbers[0] - track.first :][: len(numbers)]):
                        drop(person, numbers, reason)
                        continue
                    folder = f"{clip.key}-{person.number}-{numbers[0]:06d}-{swap}"
                    sample = Sample(folder, clip.split, clip.name, name, numbers[0], len(numbers), plate.rate)
                    self._write(sample, videos)
                    outcome.samples.append(sample)
        return outcome

    def _squares(
        self, plate: Plate, analysis: Analysis, person: Person, track: Track, face: Face
    ) -> Iterator[tuple[np.ndarray, ...]]:
        """Each frame's pictures, in the order of `VIDEOS`."""
        windows, size, real = squares.steady_windows(track), self.settings.size, {}

        def before_the_swap() -> Iterator[Frame]:
            for frame in plate.frames(track.first):
                if frame.number in windows:
                    real[frame.number] = windows[frame.number].cut(frame, size)
                yield frame

        part = Part(person, Role(track, face, choose(track)), track.numbers)
        renderer = Renderer(plate, [part], analysis.people, open_engine("mesh"), self.workshop)
        for frame, (drawn,) in renderer.render(before_the_swap(), track.numbers):
            window = windows[frame.number]
            mask = squares.cut_mask(drawn.matte, drawn.crop, window, size)
            pose = squares.draw_pose(track.mesh_at(frame.number), window, size)
            yield window.cut(frame, size), real.pop(frame.number), np.dstack([mask] * 3), pose

    def _write(self, sample: Sample, videos: Videos) -> None:
        swapped = sample.video(self.data, "input")
        with Delivery(swapped, [swapped], [], overwrite=True) as delivery:
            delivery.publish([write_clip(delivery.scratch_output, videos["input"], _CRF, sample.rate)], engine="mesh")
        for kind in VIDEOS[1:]:
            write_clip(sample.video(self.data, kind), videos[kind], _CRF, sample.rate)
