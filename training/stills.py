"""Reads the synthetic stills once: each as an actor to paint on, and as a face to put in.

python -m training.stills PICTURES... -o STILLS
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from facedouble.box import Box
from facedouble.identity.face import Face
from facedouble.identity.portraits import face_from
from facedouble.media import pictures_in, read_picture
from facedouble.surface import maps
from facedouble.surface.atlas import atlas
from facedouble.surface.pose import Pose
from facedouble.surface.regions import regions
from facedouble.tracking.crop import Crop, Cropper
from facedouble.tracking.finder import Finder
from facedouble.tracking.unwrap import unwrap

SIZE = 320  # texels: 100 to an eye distance, about as large as a viewer sees a face
MARGIN = 0.7  # eye distances around the surface, which is all that the recognisers see


@dataclass(frozen=True)
class Still:
    name: str
    picture: np.ndarray  # uint8 RGB
    cover: np.ndarray  # uint8
    mesh: np.ndarray
    bare: float  # the share of the skin that shows
    shape: np.ndarray  # this and the next two are its `Face`'s
    texture: np.ndarray  # float16
    facing: np.ndarray  # float16

    @property
    def crop(self) -> Crop:
        rgb, cover = (array * np.float32(1 / 255) for array in (self.picture, self.cover))
        return Crop(0, Box(0, 0, *cover.shape[::-1]), rgb, self.mesh, 1.0, cover)

    @property
    def face(self) -> Face:
        return Face(self.shape, self.texture.astype("f4"), self.facing.astype("f4"), np.zeros(3, "f4"), coloured=True)

    @property
    def woman(self) -> bool:
        """By its name, which has `woman` in it or begins with `f`."""
        return "woman" in self.name or self.name.startswith("f")

    @property
    def pose(self) -> Pose:
        return Pose.fit(self.mesh, atlas().shape)

    def mirrored(self) -> "Still":
        mesh, shape = (points[atlas().mirror] * np.float32([-1, 1, 1]) for points in (self.mesh, self.shape))
        mesh[:, 0] += self.cover.shape[1] - 1
        flipped = {name: getattr(self, name)[:, ::-1] for name in ("picture", "cover", "texture", "facing")}
        return replace(self, mesh=mesh, shape=shape, **flipped)


def read_still(path: Path, finder: Finder) -> Still | None:
    frame = read_picture(path)
    if not (found := finder.everyone(frame)):
        return None
    crop = Cropper(finder.cover, MARGIN)(frame, found[0].mesh).no_finer_than(SIZE)
    face = face_from([crop], SIZE)
    picture, cover = (np.rint(array.clip(0, 1) * 255).astype(np.uint8) for array in (crop.rgb, crop.cover))
    bare = float(maps.mean(unwrap(crop, 96).bare, regions(96).surface))
    texture = cv2.resize(face.texture, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC).astype("f2")
    return Still(path.stem, picture, cover, crop.mesh, bare, face.shape, texture, face.facing.astype("f2"))


def load_stills(folder: Path) -> list[Still]:
    stills = []
    for path in sorted(folder.glob("*.npz")):
        stored = dict(np.load(path))
        stills.append(Still(**{**stored, "name": path.stem, "bare": float(stored["bare"])}))
    return stills


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, nargs="+", help="folders of synthetic portraits")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments, finder = parser.parse_args(), Finder()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for path in (path for folder in arguments.pictures for path in pictures_in(folder)):
        if still := read_still(path, finder):
            np.savez(arguments.output / f"{still.name}.npz", **vars(still))


if __name__ == "__main__":
    main()
