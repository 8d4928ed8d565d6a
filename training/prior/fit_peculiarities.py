"""Fits the reading of what a recogniser would find peculiar in a face: `peculiarities.npz`.

python -m training.prior.fit_peculiarities STILLS SFACE.onnx src/facedouble/identity/peculiarities.npz

It is in terms of the ways in which synthetic faces vary, so run it again after `fit_variation.py`.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from facedouble.engines.mesh.actor import ActorStudy
from facedouble.engines.mesh.look import Look
from facedouble.engines.mesh.painter import paint
from facedouble.identity.synthetic import WAYS, face_at
from facedouble.identity.traits import Traits, features, traits_of
from facedouble.surface import landmarks, maps
from facedouble.surface.atlas import atlas
from facedouble.surface.pose import Pose
from facedouble.surface.regions import blob, regions
from facedouble.tracking.crop import Crop
from training.painter.examples import graded, view
from training.painter.judges import Dlib, SFace, frozen
from training.prior.fit_variation import ridge
from training.stills import load_stills

SIZE = 160  # texels
PAINTED = 4  # one still in so many
SHARED = 3  # the main ways in which peculiarities differ, which belong to whole peoples and not to a person
NOSE_WINGS = [129, 358]


class Judges:
    def __init__(self, sface: Path) -> None:
        self._networks = [frozen(SFace(sface)), frozen(Dlib())]

    def __call__(self, rgb: np.ndarray, mesh: np.ndarray) -> np.ndarray:
        """A unit embedding from each."""
        picture = torch.tensor(view(rgb.clip(0, 1), mesh)).permute(2, 0, 1)[None]
        return torch.nn.functional.normalize(torch.cat([network(picture) for network in self._networks])).numpy()


def effect(crop: Crop, draw: np.ndarray, judges: Judges) -> np.ndarray:
    """How the embeddings of a swap move, from a face to its reverse."""
    study, ends = ActorStudy(), []
    study.add(crop, 1)
    for own in (draw, -draw):
        look = Look.of(study.result(), face_at(traits_of(crop), own, SIZE, np.random.default_rng(0)), hiding=True)
        patch, mesh = paint(crop, look), look.reshaping.apply(crop.mesh, Pose.fit(crop.mesh, atlas().shape))
        ends.append(judges(maps.mix(crop.rgb, patch.rgb, patch.matte * (1 - crop.cover)), mesh))
    return (ends[0] - ends[1]) / 2


def never_reversed() -> np.ndarray:
    """Nose width, lip fullness, and the darkness of the brows and of the upper lip: 4 × `WAYS`.

    Reversed, the first two would make a racial caricature. Faint brows look wiped, and a dark lip looks unshaven.
    """

    def measures(draw: np.ndarray) -> np.ndarray:
        face = face_at(Traits(0.5, 40), draw, SIZE, np.random.default_rng(0))
        grey, parts = face.texture @ maps.LUMA, regions(len(face.texture))
        sizes = np.ptp(face.shape[NOSE_WINGS, 0]), np.ptp(face.shape[landmarks.LIPS, 1])
        lip = blob(len(grey), 0.2, 0.8, 0.2, 0.06) * parts.skin
        return np.array([*sizes, maps.mean(grey, parts.brows), maps.mean(grey, lip)])

    return np.array([measures(way) - measures(-way) for way in np.eye(WAYS)]).T


def directions(embeddings: np.ndarray, draws: np.ndarray, effects: np.ndarray, traits: np.ndarray) -> np.ndarray:
    """For each still, the unit draw that would make a swap most like it, in the ways that may be reversed."""
    embeddings = embeddings - embeddings.mean(axis=0)
    spreads = embeddings.std(axis=(0, 2), keepdims=True)  # so that the two recognisers count alike
    slopes = np.linalg.lstsq(draws, (effects / spreads).reshape(len(draws), -1), rcond=None)[0]
    labels = (embeddings / spreads).reshape(len(embeddings), -1) @ slopes.T
    with_sex_and_age = (traits - traits.mean(axis=0)).T @ labels
    spared = np.linalg.qr(np.vstack([never_reversed(), with_sex_and_age, np.linalg.svd(labels)[2][:SHARED]]).T)[0]
    labels -= labels @ spared @ spared.T
    return labels / np.linalg.norm(labels, axis=1, keepdims=True)


def main(folder: str, sface: str, output: str) -> None:
    judges, random = Judges(Path(sface)), np.random.default_rng(0)
    rows, traits, embeddings, draws, effects = [], [], [], [], []
    for index, still in enumerate(load_stills(Path(folder))):
        crop = graded(still.crop, random)
        rows += [features(crop), features(graded(still.crop, random))]
        traits.append(traits_of(crop))
        embeddings.append(judges(crop.rgb, crop.mesh))
        if index % PAINTED == 0:
            draws.append(random.normal(size=WAYS).clip(-1.6, 1.6))
            effects.append(effect(crop, draws[-1], judges))
    labels = directions(np.array(embeddings), np.array(draws), np.array(effects), np.array(traits))
    np.savez_compressed(output, weights=ridge(np.array(rows), labels.repeat(2, axis=0), 1000).astype(np.float16))


if __name__ == "__main__":
    main(*sys.argv[1:])
