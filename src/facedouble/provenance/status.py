"""Reads a label back, and checks its signature and hashes."""

import io
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from facedouble.errors import InputError
from facedouble.hashing import sha256_of
from facedouble.provenance import manifest
from facedouble.provenance.manifest import Manifest
from facedouble.provenance.names import SIDECAR_SUFFIX, files_of, possible_sidecars

HASH_MISMATCH = "assertion.dataHash.mismatch"


@dataclass(frozen=True)
class LabelStatus:
    valid: bool  # labelled as synthetic, and the signature and hashes hold
    altered: bool  # labelled as synthetic, but changed after signing
    detail: str  # one line, for the user
    consent: str | None = None  # the release form's SHA-256, from a valid label


@dataclass(frozen=True)
class _Finding:
    file: Path
    manifest: Manifest | None
    sha256: str | None = None  # the file's, where a sidecar lists it


def read_label(path: Path) -> LabelStatus:
    """The state of the label on a file, a sequence pattern or a folder. Opens no network connection."""
    read_sidecar = cache(_read_sidecar)
    try:
        findings = [_find(file, read_sidecar) for file in _files_to_read(path)]
    except OSError as error:
        raise InputError(f"{error.filename or path}: can't be read ({error.strerror}); check the file") from error
    # Notes and the like that lie among the frames are no part of the sequence.
    kinds = {finding.file.suffix for finding in findings if finding.manifest}
    findings = [finding for finding in findings if finding.file.suffix in kinds] or findings[:1]
    if findings[0].file == path:
        return _status(findings[0].manifest)
    return _sequence_status(findings)


def _files_to_read(path: Path) -> list[Path]:
    files = files_of(path)
    if not files:
        raise InputError(f"{path}: no such file, or nothing in it; check the name")
    if files == [path] and not path.stat().st_size:
        raise InputError(f"{path}: the file is empty; check that it was copied whole")
    if files == [path] and path.suffix == SIDECAR_SUFFIX:
        raise InputError(f"{path}: this is a sidecar; name the file or the sequence that it labels")
    return files


def _read_sidecar(sidecar: Path) -> Manifest | None:
    """Its signature is checked here, once for all frames, and each frame against its list of hashes in `_find`."""
    found = manifest.read(io.BytesIO(b"no file"), sidecar.read_bytes()) if sidecar.is_file() else None
    return found and replace(found, faults=found.faults - {HASH_MISMATCH})


def _find(file: Path, read_sidecar: Callable[[Path], Manifest | None]) -> _Finding:
    with file.open("rb") as source:
        embedded = manifest.read(source)
    if embedded and embedded.synthetic:
        return _Finding(file, embedded)
    sidecars = [found for found in map(read_sidecar, possible_sidecars(file)) if found and _listed(found, file)]
    if not sidecars:
        return _Finding(file, embedded)
    sha256 = sha256_of(file)
    for found in sidecars:
        if sha256 in _listed(found, file):
            return _Finding(file, found, sha256)
    return _Finding(file, replace(sidecars[0], faults=sidecars[0].faults | {HASH_MISMATCH}))


def _listed(sidecar: Manifest, file: Path) -> list[str]:
    """The hashes that a sidecar holds for files of this kind."""
    return sidecar.claim.hashes.get(file.suffix.lower(), [])


def _status(found: Manifest | None) -> LabelStatus:
    if not found:
        return LabelStatus(valid=False, altered=False, detail="no readable C2PA label")
    if not found.synthetic:
        return LabelStatus(valid=False, altered=False, detail="a C2PA label that does not declare a synthetic face")
    if any(fault.lower().endswith("mismatch") for fault in found.faults):
        return LabelStatus(valid=False, altered=True, detail="labelled as synthetic, but changed after signing")
    if found.faults:
        detail = f"labelled as synthetic, but the label does not hold ({', '.join(sorted(found.faults))})"
        return LabelStatus(valid=False, altered=False, detail=detail)
    detail = "labelled as synthetic, and unchanged since signing"
    return LabelStatus(valid=True, altered=False, detail=detail, consent=found.claim.consent)


def _sequence_status(findings: list[_Finding]) -> LabelStatus:
    statuses = [_status(finding.manifest) for finding in findings]
    for finding, status in zip(findings, statuses, strict=True):
        if not status.valid:
            altered = any(other.valid or other.altered for other in statuses)
            return LabelStatus(valid=False, altered=altered, detail=f"{finding.file.name}: {status.detail}")
    if not _complete(findings):
        detail = "labelled as synthetic, but frames were removed, repeated or reordered after signing"
        return LabelStatus(valid=False, altered=True, detail=detail)
    return statuses[0]


def _complete(findings: list[_Finding]) -> bool:
    """Whether the files that each sidecar lists are all there, in order."""
    present = defaultdict(list)
    for finding in findings:
        if finding.manifest and finding.sha256:
            present[finding.manifest, finding.file.suffix.lower()].append(finding.sha256)
    return all(sidecar.claim.hashes[suffix] == hashes for (sidecar, suffix), hashes in present.items())
