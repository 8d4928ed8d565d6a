"""Published diffusion models in the hub's layout: from the folder that FACEDOUBLE_MODELS names, or else fetched."""

import json
import logging
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facedouble.diffusion.hardware import GB
from facedouble.errors import InputError, ModelError
from facedouble.weights.sources import HubRepository, hub_client

INDEX = "model_index.json"  # every diffusers pipeline has one at its top

log = logging.getLogger("facedouble")


@dataclass(frozen=True)
class Backbone:
    source: str  # a repository on the hub, or the absolute path of the user's own folder

    def part(self, name: str) -> Path:
        """The folder of one component, such as `vae`. Only that component is fetched."""
        models = os.environ.get("FACEDOUBLE_MODELS")
        if not (folder := Path(self.source)).is_absolute():
            if not models:
                return self._fetch(name)
            folder = Path(models).expanduser() / folder.name
        if not (folder / name).is_dir():
            raise ModelError(f"{folder}: it lacks {name}/. Put the whole of {self.source} there, in diffusers' layout.")
        return folder / name

    def _fetch(self, name: str) -> Path:
        wanted: dict[str, Any] = {"allow_patterns": [f"{name}/*.{kind}" for kind in ("json", "safetensors", "model")]}
        wanted["ignore_patterns"] = ["*.fp16.*"]  # SVD has a second copy of each file, which is never loaded
        try:
            files = hub_client().snapshot_download(self.source, dry_run=True, **wanted)
            self._check_disk(sum(file.file_size for file in files if file.will_download))
            return Path(hub_client().snapshot_download(self.source, **wanted)) / name
        except InputError:
            raise
        except Exception as error:  # the client's errors share no base class
            if (cached := HubRepository(self.source).cached()) and _is_whole(cached / name):
                return cached / name
            raise ModelError(
                f"Can't fetch {name}/ of huggingface.co/{self.source} ({type(error).__name__}). Put a copy named "
                f"{Path(self.source).name} in the folder that FACEDOUBLE_MODELS names."
            ) from error

    def _check_disk(self, size: int) -> None:
        cache = Path(hub_client().constants.HF_HUB_CACHE)
        free = shutil.disk_usage(next(folder for folder in (cache, *cache.parents) if folder.exists())).free
        if size > free:
            raise InputError(
                f"{cache}: {self.source} needs {size / GB:.0f} GB more, and {free / GB:.0f} GB is free. "
                "Make room, or point HF_HOME at a larger disk."
            )
        if size:
            log.info("Fetching %.1f GB of %s (first use only)", size / GB, self.source)


def _is_whole(part: Path) -> bool:
    """A download that was cut off leaves a network's small files without its weights. A tokenizer has neither."""
    shards = {name for index in part.glob("*.safetensors.index.json") for name in _shards_in(index)}
    weighed = any(part.glob("*.safetensors")) and all((part / name).exists() for name in shards)
    return weighed or (part / "tokenizer_config.json").exists()


def _shards_in(index: Path) -> Iterable[str]:
    return json.loads(index.read_bytes())["weight_map"].values()


def config_in(folder: Path, part: str, kind: Any, model: str) -> dict[str, Any]:
    """The arguments of one component, of the class `kind`, in the user's own copy of a model."""
    try:
        config = kind.load_config(folder.resolve() / part, local_files_only=True)
    except (OSError, ValueError):
        config = {}
    if config.get("_class_name") != kind.__name__:
        raise InputError(f"{folder}: not {model} in diffusers' layout. Name the folder that holds its {INDEX}.")
    return {key: value for key, value in config.items() if key[0] != "_"}


def load_part(kind: Any, folder: Path, **options: Any) -> Any:
    """`kind.from_pretrained`, from safetensors only, since the other formats are pickles."""
    try:
        return kind.from_pretrained(folder, use_safetensors=True, local_files_only=True, **options)
    except Exception as error:  # diffusers, transformers and safetensors each raise their own
        raise ModelError(f"{folder}: can't be loaded ({type(error).__name__}). Fetch or copy it again.") from error
