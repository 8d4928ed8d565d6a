"""Who a swap is meant to look like, and who else it could be taken for."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from facedouble.errors import InputError, RefusedError
from facedouble.hashing import sha256_of
from facedouble.jobs.casting.sources import Portraits, Source
from facedouble.jobs.workshop import Workshop
from facedouble.media import pictures_in
from facedouble.metrics.geometry import Head
from facedouble.tracking.recogniser import embed, unit
from facedouble.tracking.track import Person

NO_RECOGNISER = (
    "no face recogniser is at hand; fetch SFace with `facedouble models --fetch`, or put an ArcFace-style "
    "recogniser.onnx in the folder that FACEDOUBLE_MODELS names"
)


@dataclass(frozen=True)
class Gallery:
    """Pictures of one face each."""

    embeddings: dict[Path, np.ndarray | None]  # None without a recogniser
    hashes: dict[Path, str]
    rejected: list[str]  # why each of the others could not be used

    @classmethod
    def read(cls, files: Iterable[Path], workshop: Workshop) -> Self:
        embeddings, rejected = {}, []
        for file in files:
            try:
                picture, sighting = workshop.portrait(file)
            except (InputError, RefusedError) as error:
                rejected.append(str(error))
            else:
                embeddings[file] = embed(workshop.recogniser, picture, sighting.mesh) if workshop.recogniser else None
        return cls(embeddings, {file: sha256_of(file) for file in embeddings}, rejected)

    def others_than(self, portraits: list[Path]) -> np.ndarray:
        """The embeddings, less those of the portraits' own copies: faces × dimensions."""
        own = set(map(sha256_of, portraits))
        return np.array([e for file, e in self.embeddings.items() if e is not None and self.hashes[file] not in own])


def faces_in(folder: Path) -> list[Path]:
    if not folder.is_dir() or not (files := pictures_in(folder)):
        raise InputError(f"{folder}: it is not a folder of pictures. Name a folder of portraits, one for each person.")
    return files


@dataclass(frozen=True)
class Likeness:
    shape: np.ndarray  # 478 × 3, head space, at rest
    embedding: np.ndarray | None  # None without a recogniser, and for a made-up face
    rivals: np.ndarray  # the gallery's other faces

    @classmethod
    def of(cls, source: Source, people: list[Person], gallery: Gallery | None, workshop: Workshop) -> Self:
        if not isinstance(source, Portraits):
            return cls(source.faces(people)[0].shape, None, np.empty(0))
        embedding = None
        if recogniser := workshop.recogniser:
            embedding = unit(np.sum([embed(recogniser, crop.as_frame(), crop.mesh) for crop in source.crops], axis=0))
        shape = np.mean([Head.of(crop.mesh).shape for crop in source.crops], axis=0)
        return cls(shape, embedding, gallery.others_than(source.files) if gallery else np.empty(0))
