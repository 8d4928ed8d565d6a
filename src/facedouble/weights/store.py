"""Finds a model in the user's folder or the cache, checks its hash, and fetches it on first use."""

import logging
import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock

from facedouble.errors import InputError, ModelError
from facedouble.hashing import sha256_of
from facedouble.weights.sources import DownloadError, OwnFile
from facedouble.weights.table import MODELS, PIPELINES, Model, Pipeline

RETRY_AFTER_SECONDS = 24 * 3600  # so that not every run pays for an optional model that can't be had

log = logging.getLogger("facedouble")


@dataclass(frozen=True)
class ModelStatus:
    name: str
    purpose: str
    source: str
    licence: str
    path: Path | None  # None until a sound copy is on this machine
    required: bool


def cache_dir() -> Path:
    """The folder for whatever can be fetched or computed again. It may not exist yet."""
    return _folder_from("FACEDOUBLE_CACHE") or platformdirs.user_cache_path("facedouble", appauthor=False)


def model_path(name: str) -> Path:
    """The model's file, checked by hash and fetched if need be."""
    model = MODELS[name]
    if path := _find(model):
        return path
    if folder := _user_folder():
        raise ModelError(f"FACEDOUBLE_MODELS is {folder}, which lacks {model.file_name}; {_remedy(model)}")
    return _fetch(model)


def optional_model_path(name: str) -> Path | None:
    """As `model_path`, but None for a model that can't be had. A failed download is not repeated for a day."""
    model = MODELS[name]
    path = _find(model)
    if path or _user_folder() or isinstance(model.source, OwnFile) or _failed_lately(model):
        return path
    return _fetch_optional(model)


def list_models() -> list[ModelStatus]:
    """Every model and where it lies. Fetches nothing."""
    return [_status(model) for model in MODELS.values()] + [_pipeline_status(one) for one in PIPELINES.values()]


def fetch_all(folder: Path | None = None) -> list[ModelStatus]:
    """Fetch what is missing, bar on-demand models and backbones. Copy the files into `folder` for FACEDOUBLE_MODELS."""
    for model in MODELS.values():
        path = _status(model).path
        if not path and not model.on_demand:
            path = _fetch(model) if model.required else _fetch_optional(model)
        if path and folder:
            _copy(path, folder)
    return list_models()


def _folder_from(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser() if value else None


def _user_folder() -> Path | None:
    return _folder_from("FACEDOUBLE_MODELS")


def _cached(model: Model) -> Path:
    return cache_dir() / "models" / model.file_name


def _failure_mark(model: Model) -> Path:
    return _cached(model).with_suffix(".failed")


def _failed_lately(model: Model) -> bool:
    try:
        return time.time() - _failure_mark(model).stat().st_mtime < RETRY_AFTER_SECONDS
    except OSError:
        return False


def _is_sound(path: Path, model: Model) -> bool:
    try:
        return sha256_of(path) == model.sha256
    except OSError:
        return False


def _remedy(model: Model) -> str:
    return (
        f"put {model.file_name} ({model.member} in {model.source}) in the folder that FACEDOUBLE_MODELS names; "
        "`facedouble models` can fill such a folder on a machine with a network"
    )


def _find(model: Model) -> Path | None:
    if folder := _user_folder():
        if model.substitute and (folder / model.substitute).is_file():
            return folder / model.substitute
        path = folder / model.file_name
        if _is_sound(path, model):
            return path
        if path.exists():
            raise ModelError(f"{path} is damaged or altered (wrong SHA-256); {_remedy(model)}")
    return _cached(model) if _is_sound(_cached(model), model) else None


def _status(model: Model) -> ModelStatus:
    try:
        path = _find(model)
    except ModelError:
        path = None
    return ModelStatus(model.name, model.purpose, str(model.source), model.licence, path, model.required)


def _pipeline_status(pipeline: Pipeline) -> ModelStatus:
    folder = _user_folder()
    path = folder / pipeline.file_name if folder else pipeline.source.cached()
    if path and not any((path / pipeline.denoiser).glob("*.safetensors")):
        path = None
    return ModelStatus(pipeline.name, pipeline.purpose, str(pipeline.source), pipeline.licence, path, required=False)


def _fetch(model: Model) -> Path:
    path = _cached(model)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.parent / "download.lock"):
            if not _is_sound(path, model):  # another process may have fetched it while this one waited
                _download_with_siblings(model)
    except (DownloadError, OSError) as error:
        raise ModelError(f"Can't fetch the {model.name} model ({error}); {_remedy(model)}") from error
    return path


def _fetch_optional(model: Model) -> Path | None:
    try:
        return _fetch(model)
    except ModelError as error:
        log.debug("%s", error)
        with suppress(OSError):
            _failure_mark(model).touch()
        return None


def _download_with_siblings(model: Model) -> None:
    """One download fills the cache with every model of that source. The caller holds the lock."""
    log.info("Fetching %s (first use only)", model.source)
    siblings = [other for other in MODELS.values() if other.source == model.source]
    staging = _cached(model).with_name("download")
    shutil.rmtree(staging, ignore_errors=True)  # left by a killed run
    staging.mkdir()
    try:
        model.source.download([sibling.member for sibling in siblings], staging)
        for sibling in siblings:
            if not _is_sound(staging / sibling.member, sibling):
                raise DownloadError(f"{sibling.file_name} arrived with the wrong SHA-256")
            (staging / sibling.member).replace(_cached(sibling))
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _copy(path: Path, folder: Path) -> None:
    partial = folder / f".{path.name}.partial"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, partial)
        partial.replace(folder / path.name)
    except OSError as error:
        raise InputError(f"{folder}: can't write there ({error.strerror}); choose another folder") from error
    finally:
        with suppress(OSError):
            partial.unlink()
