"""The `facedouble` command. It holds no logic of its own: each command calls the Python API."""

import logging
import os
import sys

from facedouble.errors import FacedoubleError


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, on cores that the encoder needs
    from facedouble.cli.commands import app
    from facedouble.cli.terminal import LogLines, say

    logging.getLogger("facedouble").handlers = [LogLines()]
    logging.getLogger("facedouble").setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)
    try:
        app()
    except FacedoubleError as error:
        say(str(error))
        sys.exit(error.exit_code)
    except OSError as error:
        say(f"{error.filename or 'facedouble'}: {error.strerror or error}")
        sys.exit(1)
