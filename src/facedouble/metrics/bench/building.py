"""The job behind `bench build`."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facedouble.errors import InputError, RefusedError
from facedouble.jobs.workshop import Workshop
from facedouble.metrics.bench import pairing
from facedouble.metrics.bench.actors import most_seen, spot_of
from facedouble.metrics.bench.files import digest_of, is_occupied, write_json
from facedouble.metrics.bench.manifest import FILE_NAME, FORMAT, Case, Clip, Manifest, is_plain, repeated
from facedouble.metrics.bench.pairing import Pairing
from facedouble.metrics.bench.tags import tags_of
from facedouble.metrics.folders import clips_in
from facedouble.metrics.likeness import NO_RECOGNISER, Gallery, faces_in
from facedouble.metrics.protocols import Protocol
from facedouble.metrics.subject import find_subject

_CLIPS, _FACES = "clips", "faces"  # folders of the benchmark


@dataclass(frozen=True)
class Plan:
    clips: Path
    faces: Path
    output: Path
    protocol: Protocol
    pairs: Path | None
    seed: int
    overwrite: bool


def build(plan: Plan, workshop: Workshop) -> Manifest:
    paths, faces = clips_in(plan.clips), faces_in(plan.faces)
    _check_output(plan)
    pool, pairs = _pool_and_pairs(plan, paths, faces, workshop)
    clips, cases, skipped = [], [], list(pool.rejected)
    for name in paths if pairs is None else pairs:
        try:
            _check_name(paths[name])
            subject = find_subject(paths[name], most_seen, plan.protocol, workshop)
            tags = tags_of(subject, workshop.cover)
        except (InputError, RefusedError) as error:
            skipped.append(str(error))
            continue
        actor = subject.embedding
        chosen = pairing.by_likeness(actor, pool) if pairs is None else pairs[name]  # type: ignore[arg-type]
        cases += [_case(name, each, len(chosen), actor, pool) for each in chosen if each.face in pool.embeddings]
        place = f"{_CLIPS}/{paths[name].name}"
        clips.append(Clip(name, place, digest_of(paths[name]), len(subject.span), spot_of(subject), tags))
    if not cases:
        raise InputError(skipped[-1])
    if twice := repeated([case.name for case in cases]):
        raise InputError(f"{plan.clips}: two cases would be named {twice!r}. Rename one of the clips or faces.")
    # The manifest may be shared, so it says nothing of where its maker keeps things.
    for folder, place in ((plan.clips, _CLIPS), (plan.faces, _FACES)):
        skipped = [_moved(reason, folder, place) for reason in skipped]
    recogniser = workshop.recogniser.name if workshop.recogniser else None
    manifest = Manifest(FORMAT, plan.protocol.name, plan.seed, recogniser, clips, cases, skipped)
    _write(manifest, plan)
    return manifest


def _pool_and_pairs(
    plan: Plan, clips: dict[str, Path], faces: list[Path], workshop: Workshop
) -> tuple[Gallery, dict[str, list[Pairing]] | None]:
    """The pairs are None if they go by likeness, which is known only once a clip is tracked."""
    pairs = pairing.from_table(plan.pairs, clips, faces) if plan.pairs else None
    by_likeness = plan.protocol.by_likeness and not pairs
    if by_likeness and not workshop.recogniser:
        raise InputError(
            f"{plan.faces}: easy and hard faces can't be chosen, as {NO_RECOGNISER}. "
            "Or draw faces by lot with --protocol ff++, or choose them with --pairs."
        )
    wanted = sorted({p.face for each in pairs.values() for p in each}) if pairs else pairing.draw_pool(faces, plan.seed)
    for face in wanted:
        _check_name(face)
    pool = Gallery.read(wanted, workshop)
    if not pool.embeddings:
        raise InputError(pool.rejected[0])
    if by_likeness and len(set(pool.hashes.values())) < 2:
        raise InputError(f"{plan.faces}: it holds one usable face, but easy and hard need two. Add more.")
    return pool, None if by_likeness else pairs or pairing.by_lot(clips, list(pool.embeddings), plan.seed)


def _case(clip: str, pair: Pairing, siblings: int, actor: np.ndarray | None, pool: Gallery) -> Case:
    name = clip if siblings == 1 else f"{clip}.{pair.difficulty or pair.face.stem}"
    face = pool.embeddings[pair.face]
    similarity = None if actor is None or face is None else round(float(actor @ face), 4)
    return Case(name, clip, f"{_FACES}/{pair.face.name}", pair.difficulty, similarity)


def _moved(reason: str, folder: Path, place: str) -> str:
    rest = reason.removeprefix(str(folder / "_")[:-1])
    return reason if rest == reason else f"{place}/{rest}"


def _check_name(path: Path) -> None:
    if not is_plain(path.name):
        raise InputError(f"{path}: its name holds a backslash, a control character or broken text. Rename it.")


def _check_output(plan: Plan) -> None:
    for given in filter(None, (plan.clips, plan.faces, plan.pairs)):
        if any(given.resolve().is_relative_to((plan.output / own).resolve()) for own in (_CLIPS, _FACES)):
            raise InputError(f"{plan.output}: the benchmark would replace its input {given}. Choose another -o.")
    if is_occupied(plan.output):
        if not (plan.output / FILE_NAME).is_file():
            raise InputError(f"{plan.output}: it already exists, and is no benchmark. Choose another -o.")
        if not plan.overwrite:
            raise InputError(f"{plan.output}: it already exists. Pass --overwrite, or choose another -o.")


def _write(manifest: Manifest, plan: Plan) -> None:
    """Copies the clips and the faces that are used. Until all are there, they lie under other names."""
    wanted = {
        (plan.clips, _CLIPS): {clip.path for clip in manifest.clips},
        (plan.faces, _FACES): {case.face for case in manifest.cases},
    }
    staging = plan.output / ".partial-copies"
    try:
        for (folder, own), places in wanted.items():
            shutil.rmtree(staging / own, ignore_errors=True)  # left by a killed run
            (staging / own).mkdir(parents=True)
            for place in places:
                source = folder / Path(place).name
                (shutil.copytree if source.is_dir() else shutil.copyfile)(source, staging / place)
        for _, own in wanted:
            shutil.rmtree(plan.output / own, ignore_errors=True)
            (staging / own).replace(plan.output / own)
        write_json(plan.output / FILE_NAME, manifest)
    except OSError as error:
        raise InputError(f"{plan.output}: it can't be written ({error.strerror}). Choose another -o.") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
