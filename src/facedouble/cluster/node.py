"""A Ray node that talks to no other host, and that goes, with all its files, when its starter does.

`ray.init` and `ray start` won't do. With the dashboard and usage statistics off they still run a process that asks
the cloud providers' metadata addresses where it is, and `ray start` reports that statistics are off.
"""

import functools
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Self

from facedouble.errors import FacedoubleError

# Without this, Ray finds its own address by a route to a public name server, and listens on all interfaces.
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
NO_TELEMETRY = {"RAY_USAGE_STATS_ENABLED": "0"}
_HOST = "127.0.0.1"


class Node:
    """Starts in the background. Without `cores` it offers them all, and with `head` it joins that node's cluster."""

    def __init__(self, cores: int | None = None, head: str = "") -> None:
        ours = {name: value for name, value in os.environ.items() if name.startswith("RAY_AUTH_") or name[:4] != "RAY_"}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(cores or ""), head],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=ours | LOOPBACK_ONLY | NO_TELEMETRY | {"RAY_enable_metrics_collection": "0"},
            start_new_session=True,  # Ctrl-C must not cut its tidying short
            text=True,
        )

    @functools.cached_property
    def address(self) -> str:
        """Its cluster's. Waits until it is up."""
        said = "it gave no reason"
        for line in filter(None, map(str.strip, self._process.stdout or ())):
            if (said := line).startswith(f"{_HOST}:"):
                return line
        raise FacedoubleError(f"--cluster local: Ray did not start ({said}). Run without --cluster.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()  # which closes its input


def _serve(cores: int | None, head: str | None, folder: str) -> None:
    from ray._private import node, parameter

    class Plain(node.Node):
        def start_api_server(self, **_: object) -> None:
            """That is the process which makes the requests. Nothing here needs it."""

    settings = parameter.RayParams(
        node_ip_address=_HOST,
        gcs_address=head,
        num_cpus=cores,
        resources={"TPU": 0},  # a TPU's kind would be asked of a metadata address
        include_dashboard=False,
        include_log_monitor=False,  # type: ignore[arg-type]
        no_monitor=True,
        temp_dir=folder,
        raylet_socket_name=f"{folder}/r",  # a socket's path holds only about 100 bytes
        plasma_store_socket_name=f"{folder}/p",
    )
    print(Plain(settings, head=not head, shutdown_at_exit=False).address, flush=True)
    threading.Event().wait()


def _end_with_the_starter() -> None:
    os.read(0, 1)  # returns when the pipe closes, however the starter has ended
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _kill_descendants() -> None:
    import psutil

    family = psutil.Process().children(recursive=True)
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(family, timeout=0.3)


def _main(cores: str, head: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_end_with_the_starter, daemon=True).start()
    with tempfile.TemporaryDirectory(prefix="facedouble-") as folder:
        try:
            _serve(int(cores) if cores else None, head or None, folder)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            _kill_descendants()


if __name__ == "__main__":
    _main(*sys.argv[1:])
