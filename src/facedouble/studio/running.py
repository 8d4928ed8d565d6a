"""Starts the studio, and leaves only its finished renders behind when it is stopped."""

import os
import signal
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import facedouble
from facedouble.errors import InputError
from facedouble.weights.sources import hub_client

LOOPBACK = "127.0.0.1"
_USUAL_PORTS = range(7860, 7960)
_STOP_SIGNALS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def serve(port: int | None, ready: Callable[[str], None]) -> None:
    """Serves until Ctrl-C or SIGTERM. `ready` is given the page's address. Port 0 is any that is free."""
    if not find_spec("gradio"):
        raise InputError("The studio needs Gradio. In facedouble's source folder, run: pip install '.[studio]'")
    port = _free_port(port)
    _go_offline()
    for stop in _STOP_SIGNALS:
        signal.signal(stop, _stop)
    with suppress(KeyboardInterrupt), _work_folder() as work:
        from facedouble.studio.session import Session
        from facedouble.studio.workspace import Workspace

        workspace = Workspace(Path.cwd(), work)
        _settle_gradio(workspace.incoming)
        from facedouble.studio.server import listening  # only now, as Gradio reads its settings on import

        with closing(Session(workspace)) as session, listening(session, workspace, LOOPBACK, port):
            ready(f"http://{LOOPBACK}:{port}/")
            while True:
                time.sleep(1)


@contextmanager
def _work_folder() -> Iterator[Path]:
    """The libraries' own temporary files go there too."""
    with tempfile.TemporaryDirectory(prefix="facedouble-") as work:
        usual, tempfile.tempdir = tempfile.tempdir, work
        try:
            yield Path(work)
        finally:
            tempfile.tempdir = usual


def _stop(*_: object) -> None:
    for stop in _STOP_SIGNALS:  # a second Ctrl-C must not break off the tidying up
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt


def _free_port(wanted: int | None) -> int:
    for port in _USUAL_PORTS if wanted is None else [wanted]:
        try:
            with socket.create_server((LOOPBACK, port)) as trial:
                return int(trial.getsockname()[1])
        except OSError as error:
            cause = os.strerror(error.errno or 0)
    raise InputError(f"Port {port} can't be used ({cause}). Choose another with --port.")


def _go_offline() -> None:
    """The very first run fetches the models, as any command's would. Nothing is fetched once the page is up."""
    if any(model.required and not model.path for model in facedouble.models()):
        facedouble.models(fetch=True)
    hub_client().constants.HF_HUB_OFFLINE = True


def _settle_gradio(uploads: Path) -> None:
    """Gradio takes its settings from the environment, where some would share the page or serve more files."""
    for name in [name for name in os.environ if name.startswith("GRADIO_")]:
        del os.environ[name]
    os.environ.update(GRADIO_ANALYTICS_ENABLED="False", GRADIO_TEMP_DIR=str(uploads))
    # It calls itself once it is up, and that must not go by way of a proxy.
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    os.environ["no_proxy"] = ",".join(filter(None, [exempt, LOOPBACK]))
