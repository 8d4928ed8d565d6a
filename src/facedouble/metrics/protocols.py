"""Which frames of a clip are scored."""

from collections.abc import Sequence
from dataclasses import dataclass

from facedouble.errors import InputError


@dataclass(frozen=True)
class Protocol:
    name: str
    by_likeness: bool = False  # each clip gets its most and least similar face, not one drawn by lot
    opening: int | None = None  # only this many frames from the start count
    samples: int | None = None  # only this many frames count, spread over the clip


CINEFACEBENCH = Protocol("cinefacebench", by_likeness=True)  # LivingSwap's supplement, section I
PROTOCOLS = {
    protocol.name: protocol
    for protocol in (CINEFACEBENCH, Protocol("ff++", samples=10), Protocol("vfhq-fs", opening=64))  # HiFiVFS 5.2
}


def protocol_named(name: str) -> Protocol:
    if name.lower() not in PROTOCOLS:
        raise InputError(f"--protocol {name!r}: there is no such protocol. Use one of {', '.join(PROTOCOLS)}.")
    return PROTOCOLS[name.lower()]


def spread(items: Sequence[int], count: int) -> list[int]:
    """The middle one of each of `count` equal parts, or all of them if there are no more."""
    count = min(count, len(items))
    return [items[(2 * part + 1) * len(items) // (2 * count)] for part in range(count)]
