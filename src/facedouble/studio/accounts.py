"""Every account on a machine can reach a loopback port. Linux says whose each connection is."""

import os
import socket
import sys
from pathlib import Path

_SOCKETS = Path("/proc/net/tcp"), Path("/proc/net/tcp6")
_LOCAL, _REMOTE, _OWNER = 1, 2, 7  # columns
_ROOT = 0  # it can read the footage anyway, and relays connections for tunnels and containers


def from_another_account(client: tuple[str, int], server: tuple[str, int]) -> bool:
    """False where the system does not tell."""
    ends = _as_listed(client), _as_listed(server)
    rows = (line.split() for table in _SOCKETS if table.exists() for line in table.read_text().splitlines()[1:])
    owners = (int(row[_OWNER]) for row in rows if row[_LOCAL].endswith(ends[0]) and row[_REMOTE].endswith(ends[1]))
    return any(owner not in (_ROOT, os.geteuid()) for owner in owners)


def _as_listed(address: tuple[str, int]) -> str:
    """An IPv6 socket that talks to an IPv4 one is listed with a prefix before this."""
    return f"{int.from_bytes(socket.inet_aton(address[0]), sys.byteorder):08X}:{address[1]:04X}"
