"""`pairs`: a Face2Face data set from a folder of clips."""

import functools
import json
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from facedouble.aliases import PathLike, Progress
from facedouble.cluster import Kit, open_crew
from facedouble.datasets.building import SHORTEST, Builder, Outcome, Settings
from facedouble.datasets.clips import Clip, find_clips
from facedouble.datasets.layout import DATA_SET, DROPPED, SPLITS, TRAIN, Dropped, Sample, missing_videos, write_index
from facedouble.datasets.pairing import OtherClips, Pool
from facedouble.diffusion.records import differences, digest, write_whole
from facedouble.errors import InputError
from facedouble.jobs.workshop import Workshop
from facedouble.media import open_plate
from facedouble.threads import one_thread_a_stage
from facedouble.tracking.recogniser import Recogniser

_DONE = ".done"  # a record for each finished clip; hidden, so that loaders pass it by
_SIZE_STEP = 16  # Wan's VAE and patches together
_LARGEST = 2048  # pixels; a sample is held in memory until it is known to be sound


@dataclass(frozen=True)
class PairsReport:
    output: Path
    train: list[Sample]
    validation: list[Sample]
    dropped: list[Dropped]

    def as_json(self) -> dict[str, Any]:
        counts = {"train": len(self.train), "validation": len(self.validation)}
        return {"output": str(self.output), **counts, "dropped": [asdict(entry) for entry in self.dropped]}


def pairs(
    clips: PathLike,
    output: PathLike,
    *,
    faces: PathLike | None = None,
    size: int = 640,
    frames: int = 200,
    swaps: int = 1,
    held_out: float = 0.1,
    seed: int = 0,
    overwrite: bool = False,
    cluster: str | None = None,
    recogniser: Recogniser | None = None,
    progress: Progress | None = None,
) -> PairsReport:
    """Builds the data set in the folder `output`, or finishes one that was cut short.

    Each clip gets `swaps` faces: those of other clips, or portraits from the folder `faces`. `held_out` is the share
    of the clips that goes to validation. `cluster` is as for `swap`.
    """
    data, settings = Path(output), Settings(size, frames, swaps, held_out, seed)
    _check(settings)
    DATA_SET.check_free(data)
    found, copies = find_clips(Path(clips), data, held_out, seed)
    workshop = Workshop(recogniser, progress)
    with one_thread_a_stage(), open_crew(cluster, workshop) as crew:
        pairing = OtherClips(found, workshop) if faces is None else Pool(Path(faces), workshop)
        pool = digest([file.name for file in pairing.files]) if isinstance(pairing, Pool) else None
        record = asdict(settings) | {"clips": digest([clip.key + clip.name for clip in found]), "faces": pool}
        resuming = DATA_SET.is_in(data) and not overwrite
        if resuming and (changed := differences(DATA_SET.read(data), record)):
            raise InputError(f"{data}: it was made with {changed}. Pass --overwrite, or choose another -o.")
        outcomes = {clip: done for clip in found if resuming and (done := _finished(data, clip))}
        # The guard sees every clip before anything is written.
        to_do = [clip for clip in found if clip not in outcomes]
        kit = Kit([*(clip.path for clip in found), *(pairing.files if isinstance(pairing, Pool) else ())], [data])
        checked = crew.share(functools.partial(_faults, workshop), to_do, kit)
        unusable = dict(workshop.counted("Checking clips", checked, len(to_do)))
        if not outcomes and all(unusable.values()):
            raise InputError(f"{clips}: no clip can be used ({found[0].name}: {unusable[found[0]]}). Add others.")
        if not resuming:
            (data / DROPPED).unlink(missing_ok=True)
            for folder in (_DONE, *SPLITS):
                shutil.rmtree(data / folder, ignore_errors=True)
            DATA_SET.write(data, record)
        build = functools.partial(_build, Builder(data, settings, pairing, workshop))
        built = crew.share(build, [(clip, unusable[clip]) for clip in to_do], kit)
        for clip, outcome in workshop.counted("Building clips", built, len(to_do)):
            outcomes[clip] = outcome
            write_whole(_mark(data, clip), json.dumps(asdict(outcome)))

    samples = [sample for clip in found for sample in outcomes[clip].samples]
    dropped = [entry for clip in found for entry in outcomes[clip].dropped] + copies
    write_index(data, samples, dropped)
    return PairsReport(
        data, [s for s in samples if s.split == TRAIN], [s for s in samples if s.split != TRAIN], dropped
    )


def _check(settings: Settings) -> None:
    for wrong, message in (
        (
            not 0 < settings.size <= _LARGEST or settings.size % _SIZE_STEP,
            f"--size must be a multiple of {_SIZE_STEP}, up to {_LARGEST}.",
        ),
        (settings.frames < SHORTEST, f"--frames must be {SHORTEST} or more."),
        (settings.swaps < 1, "--swaps must be 1 or more."),
        (not 0 <= settings.held_out < 1, "--held-out is a share of the clips: from 0, and under 1."),
        (settings.seed < 0, "--seed must be 0 or more."),
    ):
        if wrong:
            raise InputError(message)


def _build(builder: Builder, clips: Iterable[tuple[Clip, str | None]]) -> Iterator[tuple[Clip, Outcome]]:
    for clip, fault in clips:
        if fault:
            yield clip, Outcome([], [Dropped(clip.name, fault)])
        else:
            plate = open_plate(clip.path)
            yield clip, builder.build(clip, plate, builder.workshop.analyse(plate, None))


def _faults(workshop: Workshop, clips: Iterable[Clip]) -> Iterator[tuple[Clip, str | None]]:
    return ((clip, _fault(clip, workshop)) for clip in clips)


def _fault(clip: Clip, workshop: Workshop) -> str | None:
    """Why a clip can give no sample at all."""
    try:
        analysis = workshop.analyse(open_plate(clip.path), None)
    except InputError as error:
        return str(error).removeprefix(f"{clip.path}: ").partition(". ")[0].replace(str(clip.path), clip.name)
    if not analysis.people:
        return "no face was found"
    longest = max(len(track) for person in analysis.people for track in person.tracks)
    return f"no face stays for {SHORTEST} frames" if longest < SHORTEST else None


def _mark(data: Path, clip: Clip) -> Path:
    return data / _DONE / f"{clip.key}.json"


def _finished(data: Path, clip: Clip) -> Outcome | None:
    try:
        kept = json.loads(_mark(data, clip).read_bytes())
        outcome = Outcome([Sample(**row) for row in kept["samples"]], [Dropped(**row) for row in kept["dropped"]])
    except (OSError, ValueError, TypeError, KeyError):
        return None
    return None if missing_videos(data, outcome.samples) else outcome
