"""A folder of keyframes: whole frames, each named by its number, as `facedouble keyframes` writes them."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np

from facedouble.errors import InputError
from facedouble.media import Frame, Plate, pictures_in, read_picture
from facedouble.media.samples import quantise
from facedouble.provenance import read_label
from facedouble.tracking.crop import Crop
from facedouble.tracking.finder import Finder
from facedouble.tracking.mesh_network import window_around
from facedouble.tracking.track import Track

_PAINT_PROGRAMS = (".xcf", ".kra", ".ora", ".afphoto", ".psb", ".pdn", ".clip", ".procreate")


class Edits(Protocol):
    """Where keyframes come from when the engine does not make them itself."""

    def numbers(self, track: Track, chosen: list[int]) -> list[int]:
        """The keyframes of a track for which `chosen` were picked."""

    def edited(self, crop: Crop) -> np.ndarray:
        """The crop's pixels with the new face."""


def file_name(number: int) -> str:
    return f"{number:06d}.png"


def keyframe_pixels(frame: Frame) -> np.ndarray:
    """A swapped frame as it is handed to an artist: uint8 RGB in working space."""
    return quantise(frame.read(frame.box), np.uint8)


class KeyframeFolder:
    def __init__(self, folder: Path, plate: Plate) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder. Name the one that `facedouble keyframes` wrote.")
        named = defaultdict(list)
        for file in pictures_in(folder):
            named[frame_number(file)].append(file)
        for file in folder.iterdir():
            if (
                file.suffix.lower() in _PAINT_PROGRAMS
                and not file.name.startswith(".")
                and frame_number(file) not in named
            ):
                raise InputError(f"{file}: this format can't be read. Export the keyframe as PNG, TIFF or JPEG.")
        if not named:
            raise InputError(f"{folder}: it holds no keyframes. Write some with `facedouble keyframes`.")
        self.files = {number: _meant(files) for number, files in sorted(named.items())}
        self._size = plate.width, plate.height

    def read(self, number: int) -> Frame:
        picture = read_picture(self.files[number])
        if (picture.width, picture.height) != self._size:
            raise InputError(
                f"{self.files[number]}: its size is {picture.width}×{picture.height}, but the plate's is "
                f"{self._size[0]}×{self._size[1]}. Save it as a whole frame, neither cropped nor scaled."
            )
        return picture

    def numbers(self, track: Track, chosen: list[int]) -> list[int]:
        return [number for number in self.files if number in track.numbers]

    def edited(self, crop: Crop) -> np.ndarray:
        return self.read(crop.number).read(crop.box)


def frame_number(file: Path) -> int:
    """`80.png`, `000080 copy 2.tif` and `shot2.0080.png` are all frame 80."""
    runs = re.findall(r"[0-9]{1,12}", file.stem)
    if not runs:
        raise InputError(f"{file}: a keyframe is named by its frame number, as in 000080.png. Rename or remove it.")
    return int(max(runs, key=len))


def _meant(files: list[Path]) -> Path:
    """An artist often saves beside the original, which is known by its unbroken label."""
    changed = files if len(files) == 1 else [file for file in files if not read_label(file).valid]
    if len(changed) > 1:
        raise InputError(f"{changed[0]}: {changed[1].name} is the same frame. Remove one of them.")
    return (changed or files)[0]


def with_pixels(crop: Crop, rgb: np.ndarray, finder: Finder) -> Crop | None:
    """The crop as a keyframe shows it, with the mesh moved as far as the face has; None if the face is gone."""
    edited = replace(crop, rgb=rgb)
    before, after = (finder.settle(one.as_frame(), window_around(crop.mesh), tries=1) for one in (crop, edited))
    if after.presence < 0 and after.presence < before.presence - 5:
        return None
    return replace(edited, mesh=crop.mesh + after.mesh - before.mesh)
