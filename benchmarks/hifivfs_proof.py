"""Measures what HiFiVFS's `tiny` preset learns, and prints the table in docs/hifivfs.md.

    python benchmarks/hifivfs_proof.py CLIPS FACES PORTRAITS WORK

FACES are put into the training clips, and PORTRAITS, which must show other people, into the held-out ones.
Everything is kept in the folder WORK and resumes from there. It shows the people in CLIPS, so don't publish it.
The independent recogniser is dlib's, from the `test` extra.
"""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy import stats

import facedouble
from facedouble.datasets.layout import TRAIN, VALIDATION, read_samples
from facedouble.engines.hifivfs.coders import pixels_of
from facedouble.engines.hifivfs.engine import face_in
from facedouble.engines.hifivfs.model import HiFiVFS
from facedouble.engines.hifivfs.recognition import aligned, alignments
from facedouble.jobs.workshop import Workshop
from facedouble.media import frame_from_array, pictures_in
from facedouble.media.clips import write_clip
from facedouble.metrics.appearance import Light, light_error
from facedouble.metrics.geometry import Head
from facedouble.tracking.crop import Cropper
from facedouble.tracking.recogniser import head_picture, unit
from facedouble.training.distillation import STEPS
from facedouble.training.footage import Footage, read_footage

sys.path += [str(Path(__file__).parent), str(Path(__file__).parents[1] / "tests")]
import proving

from scenes import DlibRecogniser

GLIMPSE = 20  # frames from all over a training sample; for the same work, many faces teach more than long clips do
SWAPS = 16  # faces put into each glimpse
FRAMES = 8  # of a case: two windows of the tiny preset
PACE = 4  # every fourth frame, so that a case holds some acting
ENLARGED = 256  # pixels; the face finder needs more than the tiny preset draws

Scores = np.ndarray  # cases × 2: the method, and what it should beat; lower is better
Embed = Callable[[np.ndarray], np.ndarray]  # of an aligned face: uint8 RGB, 112 × 112

trained = functools.partial(proving.trained, "hifivfs")


def many_people(data: Path, faces: Path, work: Path) -> Path:
    """A second data set from the training clips alone, in which the mesh engine multiplies the identities."""
    (glimpses := work / "glimpses").mkdir(exist_ok=True)
    for sample in {(sample.clip, sample.first): sample for sample in read_samples(data, TRAIN)}.values():
        if not (file := glimpses / f"{sample.name}.mp4").exists():
            truth = read_footage(data, sample, 128).truth
            write_clip(file, truth[np.linspace(0, len(truth) - 1, GLIMPSE).astype(int)], 10)
    return facedouble.pairs(glimpses, work / "many", faces=faces, size=96, swaps=SWAPS, held_out=0).output


@dataclass(frozen=True, eq=False)
class Case:
    """An actor and two portraits, none of whom the model has seen."""

    plate: Footage
    portraits: list[np.ndarray]  # aligned, as the engine takes them


def held_out(data: Path, portraits: list[Path], size: int, pace: int = PACE) -> list[Case]:
    """A case for each portrait, with the one across the list as the other. They go round the held-out clips."""
    found = map(Workshop().portrait, portraits)
    faces = [face_in(head_picture(picture, sighting.mesh)) for picture, sighting in found]
    samples = {sample.clip: sample for sample in read_samples(data, VALIDATION)}
    clips = [read_footage(data, sample, size) for sample in samples.values()]
    cases = []
    for number, face in enumerate(faces):
        clip = clips[number % len(clips)]
        first = (len(clip.truth) - FRAMES * pace) * number // len(faces)
        plate = Footage(*(video[first::pace][:FRAMES] for video in vars(clip).values()))
        cases.append(Case(plate, [face, faces[number - len(faces) // 2]]))
    return cases


@functools.cache
def swapped(model: HiFiVFS, case: Case, portrait: int = 0, frame_mask: float = 1, **settings: object) -> np.ndarray:
    """The plate with the model's pixels inside its mask, in 8-bit levels."""
    model, plate = replace(model, settings=replace(model.settings, **settings)), case.plate
    identity = model.recogniser(pixels_of(case.portraits[portrait][None], model.device))
    squares = zip(plate.truth, plate.mask[..., 0], plate.pose, strict=True)
    made = np.stack(list(model.swap(squares, identity, 0, frame_mask)))
    return plate.truth + (made * 255 - plate.truth) * (plate.mask / 255)


def in_face(difference: np.ndarray, case: Case) -> np.ndarray:
    """Each frame's mean absolute value inside the mask."""
    inside = case.plate.mask[-len(difference) :] > 127
    return (np.abs(difference) * inside).sum(axis=(1, 2, 3)) / inside.sum(axis=(1, 2, 3))


def own_embedder(model: HiFiVFS) -> Embed:
    return lambda face: model.recogniser(pixels_of(face[None], model.device)).embedding[0].cpu().numpy()


def identity_scores(model: HiFiVFS, cases: list[Case], embed: Embed) -> dict[str, Scores]:
    """The cosine distance from a swap to its portrait, beside three other distances."""

    def person(video: np.ndarray, case: Case) -> np.ndarray:
        faces = aligned(pixels_of(video[::2], model.device), alignments(case.plate.pose[::2]))
        faces = ((faces.permute(0, 2, 3, 1) + 1) * 127.5).round().byte().contiguous().cpu().numpy()
        return unit(sum(unit(embed(face)) for face in faces))

    rows = []
    for case in cases:
        portraits, actor = np.stack([unit(embed(face)) for face in case.portraits]), person(case.plate.truth, case)
        swaps = np.stack([person(swapped(model, case), case), person(swapped(model, case, portrait=1), case)])
        others = (portraits, swaps), (portraits, swaps[::-1]), (portraits, actor), (swaps, actor)
        rows.append([1 - (a * b).sum(axis=1).mean() for a, b in others])
    names = "the swap given the other portrait", "the plate's distance", "the swap's distance from the actor"
    return {name: np.array(rows)[:, [0, column]] for column, name in enumerate(names, 1)}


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


def row(name: str, scores: Scores) -> str:
    """The interval is Student's, of the paired differences."""
    method, baseline = scores.reshape(-1, 2).T
    low, high = stats.ttest_rel(baseline, method).confidence_interval()
    won = f"{(method < baseline).sum()} of {len(method)}"
    return f"| {name} | {method.mean():.4f} | {baseline.mean():.4f} | {low:.4f} to {high:.4f} | {won} |"


def main() -> None:
    given = proving.folders(__doc__, "portraits")
    work, data = given.work, many_people(given.data, given.faces, given.work)
    teacher = trained(data, work / "hifivfs")
    student = trained(data, work / "hifivfs-student", start_from=work / "hifivfs", distil=True)
    cases = held_out(given.data, pictures_in(given.portraits), teacher.settings.size)
    table = {
        "Identity by dlib, against {}": identity_scores(teacher, cases, DlibRecogniser()),
        "Identity by its own recogniser, against {}": identity_scores(teacher, cases, own_embedder(teacher)),
        "{} error": attribute_scores(teacher, cases),
        "{}": {"Jump at window borders": border_scores(teacher, cases)},
        "Student, against 4 steps {}": student_scores(teacher, student, cases),
        "Student's identity by dlib, against {}": identity_scores(student, cases, DlibRecogniser()),
    }
    print("| | Method | Baseline | Gain, 95% interval | Cases won |\n|---|---|---|---|---|")
    for heading, rows in table.items():
        print(*(row(heading.format(name), scores) for name, scores in rows.items()), sep="\n")


if __name__ == "__main__":
    main()
