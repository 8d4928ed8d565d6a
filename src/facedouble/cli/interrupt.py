"""Ctrl-C ends the command promptly, even in the middle of a long call into a library."""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_EXIT_CODE = 130
_GRACE = 1.2  # seconds for tidying up; a job loses nothing by being cut off


@contextmanager
def prompt_end_on_interrupt() -> Iterator[None]:
    heard, told = socket.socketpair()
    told.setblocking(False)

    def watch() -> None:
        with heard:
            while signals := heard.recv(64):
                if signal.SIGINT in signals:
                    time.sleep(_GRACE)
                    os._exit(_EXIT_CODE)

    threading.Thread(target=watch, daemon=True).start()
    with told:
        before = signal.set_wakeup_fd(told.fileno())  # Python's own handler waits for the main thread
        try:
            yield
        finally:
            signal.set_wakeup_fd(before)
