"""Fits the ways in which faces vary, and the reading of apparent sex and age: `variation.npz`.

python -m training.prior.fit_variation STILLS src/facedouble/identity/variation.npz

STILLS is the folder that `training.stills` wrote. The sexes and ages in the stills' names are model-labelled.
"""

import sys
from pathlib import Path

import numpy as np

from facedouble.identity.prior import grin, prior
from facedouble.identity.synthetic import WAYS, trait_terms
from facedouble.identity.traits import Traits, features
from facedouble.surface import maps
from facedouble.surface.atlas import atlas, mirrored
from facedouble.surface.regions import regions
from training.painter.examples import graded
from training.stills import Still, load_stills

SHAPE_WEIGHT = 12.0  # makes shape count about as much as texture in the joint components
AGES = {"20s": 27, "40s": 45, "60s": 67}
GRADES = 3  # versions of each still that the reading of traits is fitted on
RIDGE = 3000
BEARD = (1.35, -0.22)  # a jaw so many times rougher than the cheeks, or this much darker in log brightness


def ridge(rows: np.ndarray, labels: np.ndarray, restraint: float = RIDGE) -> np.ndarray:
    return rows.T @ np.linalg.solve(rows @ rows.T + restraint * np.eye(len(rows)), labels)


def fit_traits(stills: list[Still]) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and each still's traits, with an estimate where its name gives no age."""
    random = np.random.default_rng(0)
    rows = np.array([[features(graded(still.crop, random)) for _ in range(GRADES)] for still in stills], np.float32)
    labels = np.array([[still.woman, AGES.get(still.name[-3:], np.nan)] for still in stills])
    known = np.flatnonzero(np.isfinite(labels[:, 1]))

    def fitted(chosen: np.ndarray) -> np.ndarray:
        return ridge(rows[chosen].reshape(-1, rows.shape[2]), labels[chosen].repeat(GRADES, axis=0))

    errors = np.abs(rows[known[::5], 0] @ fitted(np.setdiff1d(known, known[::5])) - labels[known[::5]])
    agreed, years = np.mean(errors[:, 0] < 0.5), errors[:, 1].mean()
    print(f"On a fifth kept out: sex as labelled in {agreed:.0%}, and age off by {years:.0f} years")
    weights = fitted(known)
    return weights, np.where(np.isfinite(labels), labels, rows.mean(axis=1) @ weights)


def is_bearded(grey: np.ndarray) -> bool:
    parts, rough = regions(len(grey)), np.abs(grey - maps.blur(grey, 0.015))
    jaw = parts.beard * parts.skin * maps.ramp(parts.inward, 0.1, 0.2)
    rougher = maps.mean(rough, jaw) / maps.mean(rough, parts.cheeks)
    return bool(rougher > BEARD[0] or maps.mean(grey, jaw) - maps.mean(grey, parts.cheeks) < BEARD[1])


def main(folder: str, output: str) -> None:
    stills, size = load_stills(Path(folder)), len(prior().texture)
    trait_weights, traits = fit_traits(stills)
    parts, causes, rows = regions(size), [], []
    for still, own in zip(stills, traits, strict=True):
        grey = (maps.resize(still.face.texture, size) - prior().texture) @ maps.LUMA
        # Beards are left out, since any part of one would be a stain on somebody else.
        if np.abs(still.pose.angles[:2]).max() > 20 or still.bare < 0.88 or is_bearded(grey):
            continue
        grey -= maps.local_mean(grey, parts.skin, 0.2)
        grey -= maps.blur(grey - grey[:, ::-1], 0.03) / 2
        shape = SHAPE_WEIGHT * ((still.shape + mirrored(still.shape)) / 2 - atlas().shape)
        for side in (grey, grey[:, ::-1]):
            rows.append(np.concatenate([(side * parts.surface)[:, : size // 2].ravel(), shape.ravel()]))
            causes.append([*trait_terms(Traits(*own)), 30 * grin(still.pose.to_head(still.mesh))])
    print(f"{len(rows) // 2} of {len(stills)} stills are frontal, bare and beardless")

    rows, causes = np.array(rows), np.array(causes, np.float32)
    effects = np.linalg.lstsq(causes, rows, rcond=None)[0]
    rest = rows - causes @ effects
    mixtures = np.linalg.eigh(rest @ rest.T)[1][:, : -WAYS - 1 : -1]
    components = np.vstack([effects[:-1], mixtures.T @ rest / np.sqrt(len(rest))])  # the smile's effect is dropped
    halves, shapes = np.split(components, [size * size // 2], axis=1)
    steps = np.abs(halves).max(axis=1) / 60
    np.savez_compressed(
        output,
        shapes=(shapes / SHAPE_WEIGHT).reshape(len(steps), -1, 3).astype(np.float16),
        halves=np.round(halves / steps[:, None]).reshape(len(steps), size, -1).astype(np.int8),
        steps=steps.astype(np.float32),
        trait_weights=trait_weights.astype(np.float32),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
