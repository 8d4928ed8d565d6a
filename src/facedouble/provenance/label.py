"""Signs finished files as synthetic."""

import io
import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING

from facedouble.errors import FacedoubleError, InputError
from facedouble.hashing import sha256_of
from facedouble.provenance import manifest
from facedouble.provenance.manifest import Claim, ManifestError
from facedouble.provenance.names import in_frame_order

if TYPE_CHECKING:
    from facedouble.provenance.certificate import Credentials

EMBEDDED_TYPES = {
    ".mp4": "video/mp4",
    ".m4v": "video/mp4",
    ".mov": "video/quicktime",
    ".avi": "video/avi",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".tif": "image/tiff",
    ".tiff": "image/tiff",
    ".webp": "image/webp",
}
# To embed in an AVI, the library holds the file in memory twice over. A larger one gets a sidecar.
LARGEST_EMBEDDED_AVI = 256 << 20
# A plain hash, which most C2PA tools read, takes as much memory as the file's size, up to 512 MB.
LARGEST_PLAINLY_HASHED = 64 << 20


def label(files: list[Path], *, engine: str, consent: Path | None = None, sidecar: Path) -> list[Path]:
    """Sign `files` in place. Those that can't hold a label share one at `sidecar`. Returns the extra files written."""
    from facedouble.provenance.certificate import job_credentials, user_credentials  # slow to import

    claim = Claim(engine, consent_hash(consent) if consent else None)
    credentials = user_credentials() or job_credentials()
    others = []
    try:
        for file in in_frame_order(files):
            if media_type := _embedded_type(file):
                _embed(file, media_type, claim, credentials)
            else:
                others.append(file)
        if others:
            file = others[0]
            sidecar.write_bytes(_sidecar_manifest(others, claim, credentials))
    except (ManifestError, OSError) as error:
        raise FacedoubleError(f"{file.name}: can't be labelled ({error}); check for free disk space") from error
    return [sidecar] if others else []


def consent_hash(consent: Path) -> str:
    """The release form's SHA-256. Calling this before a job starts finds an unusable form early."""
    try:
        if consent.is_file() and consent.stat().st_size:
            return sha256_of(consent)
    except OSError as error:
        raise InputError(f"{consent}: can't be read ({error.strerror}); give --consent a release form") from error
    raise InputError(f"{consent}: missing or empty; give --consent a release form")


def check_signer() -> None:
    """Raise InputError now, not after the work, if the user's own certificate can't sign a valid label."""
    from facedouble.provenance.certificate import user_credentials

    credentials = user_credentials()
    if credentials and (fault := _signing_fault(credentials)):
        raise InputError(
            f"{os.environ['FACEDOUBLE_CERTIFICATE']}: can't sign a C2PA label ({fault}); "
            "use a current certificate that an authority issued for signing, or unset FACEDOUBLE_CERTIFICATE"
        )


def _signing_fault(credentials: "Credentials") -> str:
    sample = b"a trial signing"
    try:
        signed = manifest.sign(Claim("trial"), credentials, io.BytesIO(sample), io.BytesIO())
    except ManifestError as error:
        return str(error)
    return _fault(io.BytesIO(sample), signed)


def _fault(source: IO[bytes], sidecar: bytes | None = None) -> str:
    """What is wrong with a label that was just signed; empty if it holds."""
    source.seek(0)
    found = manifest.read(source, sidecar)
    return ", ".join(sorted(found.faults)) if found else "the label is unreadable"


def _embedded_type(file: Path) -> str | None:
    suffix = file.suffix.lower()
    if suffix == ".avi" and file.stat().st_size > LARGEST_EMBEDDED_AVI:
        return None
    return EMBEDDED_TYPES.get(suffix)


def _embed(file: Path, media_type: str, claim: Claim, credentials: "Credentials") -> None:
    signed = file.with_name(".signed")
    # A chunked hash does not hold on a fragmented MP4, which reading the label back finds out.
    attempts = (True, False) if file.stat().st_size > LARGEST_PLAINLY_HASHED else (False,)
    try:
        for chunked in attempts:
            with file.open("rb") as source, signed.open("w+b") as copy:
                manifest.sign(claim, credentials, source, copy, embed_as=media_type, chunked=chunked)
                fault = _fault(copy)
            if not fault:
                signed.replace(file)
                return
        raise ManifestError(fault)
    finally:
        signed.unlink(missing_ok=True)


def _sidecar_manifest(files: list[Path], claim: Claim, credentials: "Credentials") -> bytes:
    """C2PA's own binding covers one file, the first, so any C2PA tool can check that. Our list covers them all."""
    hashes: dict[str, list[str]] = {}
    for file in files:
        hashes.setdefault(file.suffix.lower(), []).append(sha256_of(file))
    with files[0].open("rb") as source, tempfile.TemporaryFile(dir=files[0].parent) as copy:
        return manifest.sign(replace(claim, hashes=hashes), credentials, source, copy)
