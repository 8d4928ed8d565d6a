"""Fits the mean texture and the smile: `prior.npz`.

python training/prior/fit_prior.py GALLERY src/facedouble/identity

GALLERY holds synthetic portraits whose names start with `f` or `m`. Run `fit_atlas.py` first.
"""

import sys
from pathlib import Path

import numpy as np

from facedouble.identity.prior import grin
from facedouble.media import read_picture
from facedouble.surface import landmarks, maps
from facedouble.surface.atlas import atlas, coordinates, mirrored
from facedouble.surface.expression import Expression
from facedouble.surface.pose import Pose
from facedouble.surface.regions import regions
from facedouble.tracking.cover import CoverNetwork
from facedouble.tracking.crop import Cropper
from facedouble.tracking.finder import Finder
from facedouble.tracking.unwrap import unwrap

SIZE = 224


def read_gallery(folder: Path) -> tuple[np.ndarray, ...]:
    """Shapes, textures, where each texture is known, and which are women; every face also mirrored."""
    finder, cropper, rows = Finder(), Cropper(CoverNetwork()), []
    for path in sorted(folder.glob("*.jpg")):
        frame = read_picture(path)
        mesh = finder.everyone(frame)[0].mesh
        pose = Pose.fit(mesh, atlas().shape)
        if abs(pose.angles[0]) > 18 or landmarks.eye_distance(mesh) < 55:
            continue
        flat, shape = unwrap(cropper(frame, mesh), SIZE), pose.to_head(mesh)
        known = (1 - maps.grow(1 - flat.seen, 0.02)) * maps.ramp(regions(SIZE).inward, 0.02, 0.06)
        texture = flat.log - maps.mean(flat.log, known * regions(SIZE).cheeks)
        woman = path.name.startswith("f")
        rows += [
            (shape, texture, known, woman),
            (mirrored(shape), texture[:, ::-1], known[:, ::-1], woman),
        ]
    return tuple(map(np.stack, zip(*rows, strict=True)))


def regress(causes: np.ndarray, effects: np.ndarray) -> np.ndarray:
    slopes = np.linalg.lstsq(causes, effects.reshape(len(effects), -1), rcond=None)[0]
    return slopes.reshape(-1, *effects.shape[1:])


def main(gallery: str, folder: str) -> None:
    shapes, textures, known, women = read_gallery(Path(gallery))
    mean = (textures * known[..., None]).sum(axis=0) / (known.sum(axis=0)[..., None] + 1e-6)
    mean = maps.fill(mean, maps.ramp(known.mean(axis=0), 0.1, 0.4))
    textures = np.stack([mean + maps.fill(texture - mean, k) for texture, k in zip(textures, known, strict=True)])

    # Women smile more in the gallery, so sex is a cause of its own, lest relaxing a smile change it.
    causes = np.column_stack(
        [np.ones(len(shapes)), grin(shapes), Expression.of(shapes).gape.clip(0), women - women.mean()]
    )
    smile_texture = regress(causes[:, [0, 1, 3]], textures @ maps.LUMA)[1]
    smile_texture -= maps.local_mean(smile_texture.astype(np.float32), regions(SIZE).skin, 0.2)
    # Above the cheeks, what goes with a smile in the gallery is age rather than the smile.
    smile_texture *= maps.ramp(coordinates(SIZE)[1], 0.1, 0.35)
    skin = regions(SIZE).skin
    mean += skin[..., None] * (maps.local_mean(maps.hues(mean), skin, 0.1) - maps.hues(mean))  # the folds' own colour
    # Every open mouth in the gallery is a smile, so all widening is put down to the smile and none to the gape.
    moves = regress(causes, shapes)[1:3]
    moves[0, :, 0], moves[1, :, 0] = regress(causes[:, [0, 1, 3]], shapes)[1, :, 0], 0
    np.savez_compressed(
        Path(folder, "prior.npz"),
        texture=(mean - smile_texture[..., None] * causes[:, 1].mean()).astype(np.float16),
        smile_texture=smile_texture.astype(np.float16),
        moves=moves.astype(np.float32),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
