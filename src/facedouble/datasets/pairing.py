"""Section H's random pairing: the face for a clip is the first frame of another clip, or a portrait from a pool."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from facedouble.datasets.clips import Clip
from facedouble.datasets.layout import TRAIN
from facedouble.errors import InputError
from facedouble.identity.face import Face
from facedouble.identity.portraits import face_from
from facedouble.jobs.casting.sources import Portraits
from facedouble.jobs.workshop import Workshop
from facedouble.media import open_plate, pictures_in, read_picture
from facedouble.tracking.crop import Cropper
from facedouble.tracking.track import Person
from facedouble.tracking.unwrap import size_for


class OtherClips:
    def __init__(self, clips: list[Clip], workshop: Workshop) -> None:
        if len(clips) < 2:
            raise InputError(f"{clips[0].path}: it has no other clip to take a face from. Add clips, or give --faces.")
        self._clips, self._workshop = clips, workshop

    def faces(self, clip: Clip, person: Person, random: np.random.Generator) -> Iterator[tuple[str, Face]]:
        """From the clip's own split first. No held-out face is ever put into a training clip."""
        for split in dict.fromkeys([clip.split, TRAIN]):
            for index in random.permutation(len(self._clips)):
                other = self._clips[index]
                if other.split == split and other != clip and (face := self._first_face(other)):
                    yield other.name, face

    def _first_face(self, clip: Clip) -> Face | None:
        with contextlib.suppress(InputError):  # that clip is dropped in its own turn, with the reason
            frame = next(open_plate(clip.path).frames(), None)
            if frame and (found := self._workshop.finder.everyone(frame)):
                return face_from([Cropper(self._workshop.cover)(frame, found[0].mesh)], size_for(np.inf))
        return None


class Pool:
    def __init__(self, folder: Path, workshop: Workshop) -> None:
        self.files, self._workshop = pictures_in(folder) if folder.is_dir() else [], workshop
        for file in self.files:
            workshop.check(read_picture(file), str(file))
        if not any(map(self._portraits, self.files)):
            raise InputError(f"{folder}: no picture in it shows one face. Give --faces a folder of portraits.")

    def faces(self, clip: Clip, person: Person, random: np.random.Generator) -> Iterator[tuple[str, Face]]:
        for index in random.permutation(len(self.files)):
            if portraits := self._portraits(self.files[index]):
                yield self.files[index].name, portraits.faces([person])[0]

    def _portraits(self, file: Path) -> Portraits | None:
        with contextlib.suppress(InputError):  # it shows no face, or several; another will do
            return Portraits([file], self._workshop)
        return None


Pairing = OtherClips | Pool
