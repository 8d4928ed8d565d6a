"""Shows that LivingSwap's `tiny` preset learns its task, and prints the table in docs/livingswap.md.

    python benchmarks/livingswap_proof.py CLIPS FACES WORK

Everything is kept in the folder WORK and resumes from there. It shows the people in CLIPS, so don't publish it.
"""

import functools
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from facedouble.datasets.layout import VALIDATION, read_samples
from facedouble.engines.livingswap.condition import Reference
from facedouble.engines.livingswap.learner import reference_in
from facedouble.engines.livingswap.model import LivingSwap
from facedouble.training.distillation import LEAST_TEACHER_STEPS
from facedouble.training.footage import Excerpt, Footage, excerpt_of, read_footage

sys.path.append(str(Path(__file__).parent))
import proving

PACES = (1, 4)  # at every fourth frame the keyframes are 64 frames apart, which is near the paper's 80
EXCERPTS = 4  # of each held-out sample, at each pace
CAST = np.array([0.85, 1.0, 1.25])  # a blue tint, like the one in the supplement's figure 12

Flaw = Callable[[np.ndarray], np.ndarray]
Method = Callable[[Reference], np.ndarray]

trained = functools.partial(proving.trained, "livingswap")


def sound(keyframe: np.ndarray) -> np.ndarray:
    return keyframe


def degraded(keyframe: np.ndarray) -> np.ndarray:
    """Section C's flaws: a pixel out of place, soft, and noisy."""
    soft = cv2.GaussianBlur(np.roll(keyframe, 1, axis=1), (0, 0), 1.0)
    return (soft + np.random.default_rng(keyframe.sum()).normal(0, 8, soft.shape)).clip(0, 255).astype(np.uint8)


def tinted(keyframe: np.ndarray) -> np.ndarray:
    """Section G's flaw."""
    return (keyframe * CAST).clip(0, 255).astype(np.uint8)


def through_vae(model: LivingSwap, video: np.ndarray) -> np.ndarray:
    return model.coder.decode(model.coder.encode(model.coder.pixels(video)))


def baselines(model: LivingSwap) -> dict[str, Method]:
    share = np.linspace(0, 1, model.settings.frames)[:, None, None, None]

    def between(weight: np.ndarray) -> Method:
        return lambda given: through_vae(model, np.rint(given.start * (1 - weight) + given.end * weight).astype("u1"))

    return {
        "Swapped input": lambda given: through_vae(model, given.plate),
        "Nearest keyframe": between(share.round()),
        "Cross-fade of the keyframes": between(share),
    }


def held_out(data: Path, model: LivingSwap, pace: int) -> list[Excerpt]:
    frames, random, excerpts = model.settings.frames, np.random.default_rng(0), []
    for sample in read_samples(data, VALIDATION):
        videos = vars(read_footage(data, sample, model.settings.size))
        paced = Footage(**{kind: video[::pace] for kind, video in videos.items()})
        if len(paced.truth) >= frames:
            excerpts += [excerpt_of(paced, frames, random) for _ in range(EXCERPTS)]
    return excerpts


def distance(output: np.ndarray, excerpt: Excerpt) -> float:
    """From the real clip, inside the face: the mean absolute difference in 8-bit levels."""
    return float(np.abs(output * 255 - excerpt.truth)[excerpt.mask[..., 0] > 127].mean())


def errors(method: Method, excerpts: list[Excerpt], flaw: Flaw = sound) -> np.ndarray:
    references = (replace(given, start=flaw(given.start), end=flaw(given.end)) for given in map(reference_in, excerpts))
    return np.array([distance(method(given), excerpt) for given, excerpt in zip(references, excerpts, strict=True)])


def student_errors(teacher: LivingSwap, student: LivingSwap, excerpts: list[Excerpt]) -> dict[str, np.ndarray]:
    """The same distance, from what the teacher makes in the steps that it taught with."""

    def changed(**settings: object) -> Method:
        return replace(teacher, settings=replace(teacher.settings, **settings)).complete

    taught = [replace(one, truth=changed(steps=LEAST_TEACHER_STEPS)(reference_in(one)) * 255) for one in excerpts]
    methods = {
        "Student": student.complete,
        "Teacher, 4 steps of its own": changed(steps=student.settings.steps),
        "Teacher, on the student's levels": changed(levels=student.settings.levels),
    }
    return {
        name: np.array(
            [distance(method(reference_in(given)), aim) for given, aim in zip(excerpts, taught, strict=True)]
        )
        for name, method in methods.items()
    }


def main() -> None:
    given = proving.folders(__doc__)
    work, data = given.work, given.data
    models = {
        "tiny": trained(data, work / "whole"),
        "tiny, without keyframes": trained(data, work / "no-keyframes", ablate=["no-keyframes"]),
        "tiny, grayscale fine-tune": trained(data, work / "gray", start_from=work / "whole", grayscale_keyframes=True),
    }
    methods = baselines(models["tiny"]) | {name: model.complete for name, model in models.items()}
    for pace in PACES:
        excerpts = held_out(data, models["tiny"], pace)
        floor = np.mean([distance(through_vae(models["tiny"], excerpt.truth), excerpt) for excerpt in excerpts])
        print(f"\nPace {pace}, {len(excerpts)} excerpts. The real clip through the VAE: {floor:.2f}")
        table = {
            name: [errors(one, excerpts, flaw) for flaw in (sound, degraded, tinted)] for name, one in methods.items()
        }
        print("| | Sound keyframes | Degraded | Colour cast | Excerpts where tiny is nearer |\n|---|---|---|---|---|")
        for name, row in table.items():
            wins = (table["tiny"][0] < row[0]).sum()
            print(f"| {name} | {' | '.join(f'{cell.mean():.2f}' for cell in row)} | {wins} |")
    student = trained(data, work / "student", start_from=work / "whole", distil=True)
    for name, apart in student_errors(models["tiny"], student, held_out(data, student, PACES[-1])[::4]).items():
        print(f"{name}: {apart.mean():.2f} from the teacher")


if __name__ == "__main__":
    main()
