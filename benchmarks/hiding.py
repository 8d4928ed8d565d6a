"""Measures how many faces `hide`'s search misses, by size, roll and skin tone.

python benchmarks/hiding.py FACES [--every N]

FACES is a folder of portraits. They are laid out on 720p frames, and the search gets no help from
tracking. A face is missed unless its eyes and mouth all lie where the blur is at full strength.
"""

import argparse
import itertools
import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from facedouble.jobs.hiding.blurs import blur_of_tracklet
from facedouble.media import frame_from_array, pictures_in, read_picture
from facedouble.threads import one_thread_a_stage
from facedouble.tracking.finder import Finder
from facedouble.tracking.full_search import FullSearch
from facedouble.tracking.tracklets import find_tracklets
from facedouble.tracking.window import Window, transform

WIDTH, HEIGHT, RATE, BACKDROP = 1280, 720, 25, (90, 100, 110)
CUT_OUT, AROUND = 288, 3  # each face is kept at this size, with so many face widths across
LEAST_SHARE = 0.35  # of a portrait's width, for its face's window
FACE_WIDTH = 0.57  # of a detection's window: the median from cheek to cheek, where there is a mesh
FEATURES = np.array([[-0.3, -0.27], [0.3, -0.27], [-0.2, 0.28], [0.2, 0.28]])  # face widths from its middle


class Trial(NamedTuple):
    name: str
    pixels: int  # from cheek to cheek
    frames: int = 0  # on which it shows, in the middle of a shot; 0 for a still
    rolled: bool = False
    halved: bool = False
    striped: bool = False


TRIALS = [
    Trial("Still, 24 pixels", 24),
    Trial("Still, 24 pixels, any roll", 24, rolled=True),
    Trial("Still, 48 pixels, any roll", 48, rolled=True),
    Trial("One frame of a video, 24 pixels", 24, 1),
    Trial("One frame of a video, 64 pixels", 64, 1),
    Trial("One frame of a video, 64 pixels, any roll", 64, 1, rolled=True),
    Trial("One second, 24 pixels, any roll", 24, RATE, rolled=True),
    Trial("One second, 64 pixels, half out of the frame", 64, RATE, halved=True),
    Trial("One second, 64 pixels, striped shadow", 64, RATE, striped=True),
]


def cut_out(search: FullSearch, file: Path) -> np.ndarray | None:
    """Upright and centred on the surest detection in the picture as it is, unless that is only an eye or an ear."""
    picture = read_picture(file)
    if not (found := [seen for seen in search(picture) if seen.window.side > LEAST_SHARE * picture.width]):
        return None
    return replace(found[0].window, side=found[0].window.side * FACE_WIDTH * AROUND).cut(
        picture, CUT_OUT, cv2.BORDER_CONSTANT
    )


def lightness(face: np.ndarray) -> float:
    """CIE L* of the nose and cheeks, as they are lit."""
    reach = CUT_OUT // AROUND // 4
    middle = face[CUT_OUT // 2 - reach : CUT_OUT // 2 + reach, CUT_OUT // 2 - reach : CUT_OUT // 2 + reach]
    return float(np.median(cv2.cvtColor(middle / np.float32(255), cv2.COLOR_RGB2LAB)[..., 0]))


def places(trial: Trial) -> list[tuple[int, int]]:
    step = AROUND * trial.pixels
    across = (0, WIDTH - 1) if trial.halved else range(step // 2, WIDTH - step // 2, step)
    return list(itertools.product(across, range(step // 2, HEIGHT - step // 2, step)))


def misses(search: FullSearch, trial: Trial, faces: list[np.ndarray], random: np.random.Generator) -> list[bool]:
    """For as many faces as one frame holds."""
    empty, side, features = np.full((HEIGHT, WIDTH, 3), BACKDROP, np.uint8), AROUND * trial.pixels, []
    picture = empty.copy()
    for face, (x, y) in zip(faces, places(trial), strict=False):
        window = Window(x, y, side, random.uniform(0, math.tau) * trial.rolled)
        small = cv2.resize(face, (side, side), interpolation=cv2.INTER_AREA)
        cv2.warpAffine(small, window.to_frame(side), (WIDTH, HEIGHT), picture, borderMode=cv2.BORDER_TRANSPARENT)
        points = transform(window.to_frame(side), (side - 1) / 2 + FEATURES * trial.pixels)
        features.append(points[(points[:, 0] > 0) & (points[:, 0] < WIDTH)] if trial.halved else points)
    if trial.striped:
        period, angle, (y, x) = (
            trial.pixels * random.uniform(0.15, 0.5),
            random.uniform(0, math.pi),
            np.indices((HEIGHT, WIDTH)),
        )
        picture[(x * math.cos(angle) + y * math.sin(angle)) % period < period / 2] //= 3
    pictures = [empty, *[picture] * trial.frames, empty] if trial.frames else [picture]
    frames = map(frame_from_array, pictures, itertools.count())
    tracklets, shown = find_tracklets(frames, [(0, len(pictures) - 1)], RATE, search), len(pictures) // 2
    blurs = (blur_of_tracklet(tracklet, RATE) for tracklet in tracklets if tracklet.is_face)
    ovals = [blur.path.bounds(shown) for blur in blurs if shown in blur.full]
    reach = [[np.linalg.norm((own - o.centre) @ np.linalg.inv(o.axes), axis=1) for o in ovals] for own in features]
    return [not ovals or np.min(own, axis=0).max() > 1 for own in reach]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth picture")
    arguments, finder, random = parser.parse_args(), Finder(), np.random.default_rng(0)
    searches = {still: FullSearch(finder, still) for still in (True, False)}
    found = [cut_out(searches[True], file) for file in pictures_in(arguments.faces)[:: arguments.every]]
    faces = [found[index] for index in random.permutation(len(found)) if found[index] is not None]
    tones = np.array(list(map(lightness, faces)))
    edges = np.percentile(tones, [25, 50, 75])
    quarter = np.searchsorted(edges, tones)
    print(f"Detected in {len(faces)} of {len(found)} pictures as they are. The quarters part at L* {edges.round()}.")
    print("| Missed | All | Darkest quarter | Second | Third | Lightest |\n| --- | --- | --- | --- | --- | --- |")
    for trial in TRIALS:
        count, search = len(places(trial)), searches[not trial.frames]
        groups = (faces[start : start + count] for start in range(0, len(faces), count))
        missed = np.concatenate([misses(search, trial, group, random) for group in groups])
        shares = [missed.mean(), *(missed[quarter == index].mean() for index in range(4))]
        print(f"| {trial.name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    with one_thread_a_stage():
        main()
