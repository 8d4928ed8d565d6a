"""Pickles work for the workers, and their results for the way back."""

import io
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ray import cloudpickle

from facedouble.cluster.crew import Remade
from facedouble.errors import InputError
from facedouble.tracking.shelf import Rows, Shelf, chunks
from facedouble.weights.onnx_session import open_session, runtime


class Parcel(NamedTuple):
    pickled: bytes
    meshes: list[np.ndarray]  # apart, so that Ray holds one copy for a whole node


def pack(content: object, remade: Iterable[Remade] = ()) -> Parcel:
    packer = _Packer(file := io.BytesIO(), remade)
    try:
        packer.dump(content)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"A recogniser or an editor can't be sent to workers ({error}). Make it picklable.") from error
    return Parcel(file.getvalue(), packer.meshes)


def unpack(parcel: Parcel, shelf: Shelf) -> Any:
    """Meshes go onto `shelf`, and so stay out of memory as they did where they came from."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, index: int) -> Rows:
            meshes = parcel.meshes[index]
            rows = Rows(shelf, np.dtype((meshes.dtype, meshes.shape[1:])))
            for chunk in chunks(len(meshes)):
                rows.extend(meshes[chunk])
            return rows

    return Unpacker(io.BytesIO(parcel.pickled)).load()


class _Packer(cloudpickle.CloudPickler):
    def __init__(self, file: io.BytesIO, remade: Iterable[Remade]) -> None:
        super().__init__(file)
        self._session_type = runtime().InferenceSession
        self._makers = {id(thing): maker for thing, maker in remade}
        self.meshes: list[np.ndarray] = []

    def persistent_id(self, thing: object) -> int | None:
        if not isinstance(thing, Rows):
            return None
        self.meshes.append(np.asarray(thing))
        return len(self.meshes) - 1

    def reducer_override(self, thing: object) -> Any:
        if maker := self._makers.get(id(thing)):
            return maker, ()
        if isinstance(thing, self._session_type):
            return open_session, (Path(thing._model_path),)
        return super().reducer_override(thing)
