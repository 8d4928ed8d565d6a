"""The `facedouble` command. It holds no logic of its own: each command calls the Python API."""

import atexit
import gc
import io
import logging
import os
import sys
from contextlib import nullcontext

from facedouble.cli.interrupt import prompt_end_on_interrupt
from facedouble.errors import FacedoubleError
from facedouble.memory import share_one_heap

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_TIDY_UP_AT_LENGTH = {"studio", "train"}  # on Ctrl-C, one removes its uploads and the other may be saving a checkpoint


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, on cores that the encoder needs
    share_one_heap()
    # Searching the libraries' objects for cycles, at import and at exit, would take a quarter of a still's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(_leave_objects_to_the_system)
    from facedouble.cli.commands import app
    from facedouble.cli.terminal import LogLines, say

    logging.getLogger("facedouble").handlers = [LogLines()]
    logging.getLogger("facedouble").setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe takes only the system's own code page
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with nullcontext() if _TIDY_UP_AT_LENGTH.intersection(sys.argv[1:2]) else prompt_end_on_interrupt():
            app()
    except FacedoubleError as error:
        say(str(error))
        sys.exit(error.exit_code)
    except OSError as error:
        say(f"{error.filename or 'facedouble'}: {error.strerror or error}")
        sys.exit(1)


def _leave_objects_to_the_system() -> None:
    """OpenImageIO's bindings would then list theirs as leaks, in fifty lines, and have no setting to stop that."""
    gc.freeze()
    sys.stderr.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
