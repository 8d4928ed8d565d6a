"""Joins a Ray cluster for the length of a command, or starts one for it."""

import functools
import ipaddress
import logging
import os
import secrets
import signal
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from facedouble.cluster.node import LOOPBACK_ONLY, NO_TELEMETRY, Node
from facedouble.errors import InputError
from facedouble.hush import without_stderr

LOCAL = "local"
_PORT = 6379  # Ray's usual one
_REACH = 3  # seconds for an address to answer
# Ray would go on for minutes with a port that is not its own.
_BRIEF = {"RAY_gcs_server_port_wait_time_s": "1", "RAY_py_gcs_connect_timeout_s": "5"}


@contextmanager
def connection(cluster: str) -> Iterator[Callable[[], None]]:
    """Gives a call that connects, once. A local cluster starts up meanwhile, and an address is tried at once."""
    with ExitStack() as stack:
        stack.enter_context(_environment(NO_TELEMETRY | _BRIEF))
        if cluster == LOCAL:
            if os.name != "posix":  # the node has Unix sockets, and is stopped by a signal
                raise InputError("--cluster local does not run on Windows. Leave it out, or use WSL.")
            # Ray runs whatever it is sent, and other users of this machine can reach its loopback ports.
            stack.enter_context(_environment({"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}))
            node = stack.enter_context(Node())
            yield functools.cache(lambda: stack.enter_context(_joined(node.address, loopback=True)))
        else:
            stack.enter_context(_joined(*_reached(cluster)))
            yield lambda: None


def _reached(given: str) -> tuple[str, bool]:
    """The address in full, and whether it is a loopback one."""
    try:
        parts = urlsplit(f"//{given}")
        if parts.netloc != given or not parts.hostname or parts.username is not None:
            raise ValueError
        with socket.create_connection((parts.hostname, parts.port or _PORT), _REACH) as probe:
            peer = ipaddress.ip_address(probe.getpeername()[0])
    except ValueError as error:
        raise InputError(f"--cluster {given!r}: write local, or the head node's HOST:PORT.") from error
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"--cluster {given}: nothing answers there ({cause}). Check the address.") from error
    return given if parts.port else f"{given}:{_PORT}", peer.is_loopback


@contextmanager
def _joined(address: str, loopback: bool) -> Iterator[None]:
    import ray
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]

    if ray.is_initialized():
        raise InputError("--cluster: this program is already connected to Ray. Call ray.shutdown() first.")
    with ExitStack() as stack:
        stack.enter_context(_environment(LOOPBACK_ONLY if loopback else {}))
        # Ray reads its settings once, and this process may have joined another cluster before.
        stack.callback(setattr, ray_constants, "ENABLE_RAY_CLUSTER", ray_constants.ENABLE_RAY_CLUSTER)
        ray_constants.ENABLE_RAY_CLUSTER = not loopback
        Config.initialize("")
        AuthenticationTokenLoader.instance().reset_cache()
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        stack.callback(ray.shutdown)
        try:
            with without_stderr():  # until it has joined, Ray's core has no log file, and prints each failed try
                ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
        except Exception as error:  # its refusals share no narrower base
            cause = " ".join(str(error).split()).partition(". ")[0].rstrip(".")
            raise InputError(
                f"--cluster {address}: it can't be joined ({cause}). "
                "Run this on one of its nodes, with the same Ray, Python and token."
            ) from error
        yield


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
