"""What a C2PA manifest of ours says, and the calls that sign and read one."""

import json
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    import c2pa

    from facedouble.provenance.certificate import Credentials

SYNTHETIC = "http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia"
ACTIONS = "c2pa.actions.v2"
DETAILS = "org.facedouble.swap"
UNTRUSTED = "signingCredential.untrusted"  # true of every single-use certificate, and no fault in the label


class ManifestError(Exception):
    """The C2PA library could not sign."""


@dataclass(frozen=True)
class Claim:
    """All that a label says. No field holds a name or a picture, because the actor may be someone in hiding."""

    engine: str | None = None
    consent: str | None = None  # the release form's SHA-256
    hashes: dict[str, list[str]] = field(default_factory=dict)  # a sidecar's files: SHA-256s in order, by extension


@dataclass(frozen=True, eq=False)
class Manifest:
    claim: Claim
    synthetic: bool  # whether it gives the synthetic source type
    faults: frozenset[str]  # C2PA's validation codes, such as assertion.dataHash.mismatch


def sign(
    claim: Claim,
    credentials: "Credentials",
    source: IO[bytes],
    copy: IO[bytes],
    *,
    embed_as: str | None = None,
    chunked: bool = False,
) -> bytes:
    """Return a manifest bound to `source`. With `embed_as`, a media type, `copy` receives `source` with it inside.

    `chunked` hashes an MP4's or MOV's media piece by piece, which needs little memory.
    """
    import c2pa  # slow to import

    info = c2pa.C2paSignerInfo(credentials.algorithm, credentials.chain, credentials.key, ta_url=None)
    context = _context(chunked)
    try:
        with c2pa.Signer.from_info(info) as signer, c2pa.Builder(_definition(claim), context=context) as builder:
            if not embed_as:
                builder.set_no_embed()
            return builder.sign(signer, embed_as or "application/octet-stream", source, copy)
    except c2pa.C2paError as error:
        raise ManifestError(" ".join(str(error).split())) from error


def read(source: IO[bytes], sidecar: bytes | None = None) -> Manifest | None:
    """The manifest inside `source`, or the one in `sidecar`, checked against `source`. None if none can be read."""
    import c2pa

    try:
        with c2pa.Reader("application/octet-stream", source, sidecar, context=_context()) as reader:
            store = json.loads(reader.json())
        return _parse(store)
    except (c2pa.C2paError, AttributeError, KeyError, TypeError):  # anyone can sign assertions of any shape
        return None


@cache
def _context(chunked: bool = False) -> "c2pa.Context":
    import c2pa

    return c2pa.Context.from_dict(
        {
            "builder": {"thumbnail": {"enabled": False}},
            "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False, "verify_after_sign": False},
            "core": {
                "allowed_network_hosts": [],
                "decode_identity_assertions": False,  # resolving an identity asks its web host
                "backing_store_memory_threshold_in_mb": 64,  # the library's working copies of a larger file go to disk
                **({"merkle_tree_chunk_size_in_kb": 8192} if chunked else {}),
            },
        }
    )


def _definition(claim: Claim) -> dict[str, Any]:
    agent = {"name": "facedouble", "version": version("facedouble")}
    # Not "opened" and "edited": those need the plate as an ingredient, which would tie the label to it.
    action = {"action": "c2pa.created", "digitalSourceType": SYNTHETIC, "description": "A face was replaced"}
    details = {key: value for key, value in vars(claim).items() if value}
    return {
        "claim_generator_info": [agent],
        "assertions": [
            {"label": ACTIONS, "data": {"actions": [action]}, "created": True},
            {"label": DETAILS, "data": details, "created": True},
        ],
    }


def _parse(store: dict[str, Any]) -> Manifest:
    assertions = store["manifests"][store["active_manifest"]]["assertions"]
    actions = [action for each in assertions if each["label"] == ACTIONS for action in each["data"]["actions"]]
    details: dict[str, Any] = next((each["data"] for each in assertions if each["label"] == DETAILS), {})
    hashes = {suffix: list(digests) for suffix, digests in details.get("hashes", {}).items()}
    failures = store["validation_results"]["activeManifest"]["failure"]
    return Manifest(
        claim=Claim(details.get("engine"), details.get("consent"), hashes),
        synthetic=any(action.get("digitalSourceType") == SYNTHETIC for action in actions),
        faults=frozenset(failure["code"] for failure in failures) - {UNTRUSTED},
    )
