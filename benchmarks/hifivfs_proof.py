"""Measures what HiFiVFS's `tiny` preset learns, and prints the table in docs/hifivfs.md.

    python benchmarks/hifivfs_proof.py CLIPS FACES WORK

Everything is kept in the folder WORK and resumes from there. It shows the people in CLIPS, so don't publish it.
The independent recogniser is dlib's, from the `test` extra.
"""

import argparse
import functools
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

import facedouble
from facedouble.datasets.layout import VALIDATION, read_samples
from facedouble.engines.hifivfs.coders import pixels_of
from facedouble.engines.hifivfs.model import HiFiVFS, Weights
from facedouble.engines.hifivfs.recognition import aligned, alignments
from facedouble.jobs.workshop import Workshop
from facedouble.media import frame_from_array
from facedouble.metrics.appearance import Light, light_error
from facedouble.metrics.geometry import Head
from facedouble.tracking.crop import Cropper
from facedouble.training.distillation import STEPS
from facedouble.training.footage import Footage, read_footage

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scenes import DlibRecogniser

FRAMES = 8  # of a case: two windows of the tiny preset
PACE = 4  # every fourth frame, so that a case holds some acting
ENLARGED = 256  # pixels; the face finder needs more than the tiny preset draws

Scores = np.ndarray  # cases × 2: the method, and what it should beat; lower is better
Embed = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from squares and their poses, a unit embedding for each


@dataclass(frozen=True, eq=False)
class Case:
    """A real person who was held out, and two synthetic faces that were put into other held-out clips."""

    plate: Footage
    portraits: list[tuple[np.ndarray, np.ndarray]]  # a square and its pose


def held_out(data: Path, size: int, pace: int = PACE) -> list[Case]:
    clips = [read_footage(data, sample, size) for sample in read_samples(data, VALIDATION)]
    cases = []
    for number, clip in enumerate(clips):
        others = (clips[(number + len(clips) * third // 3) % len(clips)] for third in (1, 2))
        first = number % 2 * (len(clip.truth) - FRAMES * pace)  # a clip comes twice, so take each of its ends
        plate = Footage(*(video[first::pace][:FRAMES] for video in vars(clip).values()))
        cases.append(Case(plate, [(other.input[0], other.pose[0]) for other in others]))
    return cases


@functools.cache
def swapped(model: HiFiVFS, case: Case, portrait: int = 0, frame_mask: float = 1, **settings: object) -> np.ndarray:
    """The plate with the model's pixels inside its mask, in 8-bit levels."""
    model, plate = replace(model, settings=replace(model.settings, **settings)), case.plate
    identity = model.identity_in(*case.portraits[portrait])
    made = np.stack(list(model.swap(zip(plate.truth, plate.mask[..., 0], strict=True), identity, 0, frame_mask)))
    return plate.truth + (made * 255 - plate.truth) * (plate.mask / 255)


def in_face(difference: np.ndarray, case: Case) -> np.ndarray:
    """Each frame's mean absolute value inside the mask."""
    inside = case.plate.mask[-len(difference) :] > 127
    return (np.abs(difference) * inside).sum(axis=(1, 2, 3)) / inside.sum(axis=(1, 2, 3))


def own_embedder(model: HiFiVFS) -> Embed:
    return lambda squares, poses: (
        model.recogniser(aligned(pixels_of(squares, model.device), alignments(poses))).embedding.cpu().numpy()
    )


def dlib_embedder(model: HiFiVFS) -> Embed:
    recogniser = DlibRecogniser()

    def embed(squares: np.ndarray, poses: np.ndarray) -> np.ndarray:
        faces = (aligned(pixels_of(squares, model.device), alignments(poses)).permute(0, 2, 3, 1) + 1) * 127.5
        found = np.stack([recogniser(face) for face in faces.byte().contiguous().cpu().numpy()])
        return found / np.linalg.norm(found, axis=1, keepdims=True)

    return embed


def identity_scores(model: HiFiVFS, cases: list[Case], embed: Embed) -> Scores:
    """Cosine distance to a portrait: of the swap that was given it, and of the swap that was given the other."""
    rows = []
    for case in cases:
        portraits = embed(*map(np.stack, zip(*case.portraits, strict=True)))
        swaps = (swap.round().astype(np.uint8) for swap in (swapped(model, case), swapped(model, case, portrait=1)))
        apart = 1 - np.stack([embed(swap[::2], case.plate.pose[::2]).mean(axis=0) for swap in swaps]) @ portraits.T
        rows.append((apart.trace() / 2, apart[::-1].trace() / 2))
    return np.array(rows)


def attribute_scores(model: HiFiVFS, cases: list[Case]) -> dict[str, Scores]:
    """With attribute features, and with the frame mask at zero. Frames count where both show the tracker a face."""
    workshop = Workshop()

    def seen(square: np.ndarray) -> tuple[Light, np.ndarray] | None:
        frame = frame_from_array(cv2.resize(square.astype(np.uint8), (ENLARGED,) * 2, interpolation=cv2.INTER_CUBIC))
        if not (found := workshop.finder.everyone(frame)):
            return None
        return Light.fit(Cropper(workshop.cover)(frame, found[0].mesh)), Head.of(found[0].mesh).expression

    pixels, light, expression = [], [], []
    for case in cases:
        swaps = swapped(model, case), swapped(model, case, frame_mask=0)
        pixels.append([in_face(swap - case.plate.truth, case).mean() for swap in swaps])
        frames = zip(*(map(seen, video) for video in (case.plate.truth, *swaps)), strict=True)
        if found := [looks for looks in frames if all(looks)]:
            light.append(np.mean([[light_error(real[0], one[0]) for one in made] for real, *made in found], axis=0))
            errors = [[np.linalg.norm(real[1] - one[1]) for one in made] for real, *made in found]
            expression.append(np.mean(errors, axis=0))
    return {"Light": np.array(light), "Expression": np.array(expression), "Pixel": np.array(pixels)}


def border_scores(model: HiFiVFS, cases: list[Case]) -> Scores:
    """How much the edit jumps where windows meet: with co-denoising, and with windows that share nothing."""
    length = model.settings.frames

    def jump(case: Case, **settings: object) -> float:
        jumps = in_face(np.diff(swapped(model, case, **settings) - case.plate.truth, axis=0), case)
        return jumps[length - 1 :: length].mean()

    return np.array([[jump(case), jump(case, overlap=0)] for case in cases])


def student_scores(teacher: HiFiVFS, student: HiFiVFS, cases: list[Case]) -> dict[str, Scores]:
    """Distance from the teacher's swap: of the student's, and of the teacher's own when it is cut to four steps."""

    def apart(model: HiFiVFS, **settings: object) -> list[float]:
        return [in_face(swapped(model, case, **settings) - swapped(teacher, case), case).mean() for case in cases]

    cuts = {
        "guided": {"steps": STEPS},
        "unguided": {"steps": STEPS, "guidance": 1},
        "as the student samples": {"levels": tuple(student.settings.levels), "guidance": 1},
    }
    return {name: np.column_stack([apart(student), apart(teacher, **cut)]) for name, cut in cuts.items()}


def trained(data: Path, output: Path, **options: object) -> HiFiVFS:
    started = time.process_time()
    report = facedouble.train("hifivfs", data, output, preset="tiny", **options)
    print(f"{output.name}: {report.steps} steps, {time.process_time() - started:.0f} s of CPU time in this run")
    return Weights(output).load()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("clips", "faces", "work"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    work, data = arguments.work, arguments.work / "data"
    facedouble.pairs(arguments.clips, data, faces=arguments.faces, size=128, swaps=2, held_out=0.25)
    teacher = trained(data, work / "hifivfs")
    student = trained(data, work / "hifivfs-student", start_from=work / "hifivfs", distil=True)
    cases = held_out(data, teacher.settings.size)
    table = {
        "Identity, own recogniser": identity_scores(teacher, cases, own_embedder(teacher)),
        "Identity, dlib": identity_scores(teacher, cases, dlib_embedder(teacher)),
        **{f"{name} error": scores for name, scores in attribute_scores(teacher, cases).items()},
        "Jump at window borders": border_scores(teacher, cases),
        **{f"Student, against 4 steps {name}": s for name, s in student_scores(teacher, student, cases).items()},
    }
    print("| | Method | Baseline | Cases won |\n|---|---|---|---|")
    for name, scores in table.items():
        method, baseline = scores.reshape(-1, 2).T
        print(
            f"| {name} | {method.mean():.4f} | {baseline.mean():.4f} | {(method < baseline).sum()} of {len(scores)} |"
        )


if __name__ == "__main__":
    main()
