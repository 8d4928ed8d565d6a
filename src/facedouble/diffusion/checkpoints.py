"""A checkpoint: a folder of safetensors files and one JSON record, which is replaced last and names the whole ones."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import torch
from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from facedouble.diffusion.records import Format, settle
from facedouble.errors import InputError

CHECKPOINT = Format("facedouble checkpoint", "checkpoint.json", 1, "`facedouble train`")

Tensors = dict[str, torch.Tensor]
T = TypeVar("T")


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    model: str  # the engine that it is for
    step: int
    settings: dict[str, Any]  # the model's own: all that its engine must know
    training: dict[str, Any]  # what must stay the same for a run to resume

    @classmethod
    def open(cls, folder: Path, model: str) -> Self:
        try:
            checkpoint = TypeAdapter(cls).validate_python(CHECKPOINT.read(folder) | {"folder": folder})
        except ValidationError as error:
            raise CHECKPOINT.damaged(folder / CHECKPOINT.file_name) from error
        if checkpoint.model != model:
            raise InputError(
                f"{folder}: it is a checkpoint of {' '.join(checkpoint.model.split())}, not of {model}. Name another."
            )
        return checkpoint

    def file(self, name: str) -> Path:
        return self.folder / f"step-{self.step:06d}" / f"{name}.safetensors"

    def settings_as(self, kind: type[T]) -> T:
        try:
            TypeAdapter(kind).validate_python(self.settings)
            return kind(**self.settings)
        except (TypeError, ValidationError) as error:
            raise CHECKPOINT.damaged(self.folder / CHECKPOINT.file_name) from error

    def read(self, name: str, only: Iterable[str] | None = None) -> Tensors:
        try:
            with safe_open(self.file(name), "pt") as file:
                return {key: file.get_tensor(key) for key in (file.keys() if only is None else only)}
        except (OSError, SafetensorError) as error:
            raise CHECKPOINT.damaged(self.file(name)) from error

    def write(self, **files: Tensors) -> None:
        """The step before stays whole until this one is."""
        for name, tensors in files.items():
            write_tensors(self.file(name), tensors)
        CHECKPOINT.write(self.folder, {key: value for key, value in vars(self).items() if key != "folder"})
        for older in set(self.folder.glob("step-*")) - {self.file("").parent}:
            shutil.rmtree(older, ignore_errors=True)  # Windows keeps the step that a run resumed from, as it is mapped


def write_tensors(path: Path, tensors: Tensors) -> None:
    """Whole or not at all, even where several processes write the same file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, partial)
    settle(partial, path)
