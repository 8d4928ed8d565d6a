"""A data set on disk: a folder a split, each with a `metadata.jsonl`, which is Hugging Face's video folder layout."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from facedouble.diffusion.records import Format, write_whole
from facedouble.errors import InputError

DATA_SET = Format("Face2Face data set", "face2face.json", 1, "`facedouble pairs`")
TRAIN, VALIDATION = SPLITS = ("train", "validation")
# Section H reverses the roles: the swapped clip is the input, and the real one is the truth.
VIDEOS = ("input", "truth", "mask", "pose")
DROPPED = "dropped.jsonl"  # written last, so it also says that the data set is finished
_METADATA = "metadata.jsonl"


@dataclass(frozen=True)
class Sample:
    name: Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,255}$")]  # of its folder
    split: Annotated[str, Field(pattern=f"^({TRAIN}|{VALIDATION})$")]
    clip: str  # its path in the folder of clips
    face: str  # the clip or the portrait whose face was put in
    first: int  # its first frame's number in the clip
    frames: int
    rate: float  # the clip's frames a second

    def video(self, data: Path, kind: str) -> Path:
        return data / self.split / self.name / f"{kind}.mp4"

    def row(self) -> dict[str, Any]:
        return asdict(self) | {f"{kind}_file_name": f"{self.name}/{kind}.mp4" for kind in VIDEOS}


@dataclass(frozen=True)
class Dropped:
    clip: str
    reason: str


def write_index(data: Path, samples: list[Sample], dropped: list[Dropped]) -> None:
    for split in SPLITS:
        if rows := [sample.row() for sample in samples if sample.split == split]:
            write_whole(data / split / _METADATA, _lines(rows))
    write_whole(data / DROPPED, _lines(map(asdict, dropped)))


def read_samples(data: Path, split: str) -> list[Sample]:
    """Checks that their files are there. A split may be empty."""
    DATA_SET.read(data)
    if not (data / DROPPED).exists():
        raise InputError(f"{data}: it was never finished. Run the same `facedouble pairs` command again.")
    index = data / split / _METADATA
    try:
        rows = [json.loads(line) for line in index.read_bytes().splitlines()] if index.exists() else []
        samples = TypeAdapter(list[Sample]).validate_python(rows)
    except (ValueError, RecursionError) as error:
        raise DATA_SET.damaged(index) from error
    if absent := missing_videos(data, samples):
        raise DATA_SET.damaged(absent[0])
    return samples


def missing_videos(data: Path, samples: list[Sample]) -> list[Path]:
    return [file for sample in samples for kind in VIDEOS if not (file := sample.video(data, kind)).is_file()]


def _lines(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)
