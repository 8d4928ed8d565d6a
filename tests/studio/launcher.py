"""Runs the real command, with three things added for the tests to watch and steer it by. Its argument is a folder."""

import sys
import time
from pathlib import Path

from studio.studios import HELD_AT

import facedouble
from facedouble.cli import main
from facedouble.provenance import guard

from scenes import is_red

controls = Path(sys.argv[1])
swap = facedouble.swap


def keep_to_this_machine(event, arguments):
    """Records and stops any attempt to look up or reach another host."""
    host = None
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto", "socket.bind") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    if host not in (None, "127.0.0.1", "::1"):
        with (controls / "hosts").open("a") as hosts:
            print(event, host, file=hosts)
        raise OSError("the test allows no other host")


def held_swap(*arguments, progress, **options):
    """A render stays on one frame for as long as the file `hold` exists, and can still be cancelled."""

    def holding(stage, done, total):
        progress(stage, done, total)
        while (stage, done) == ("Rendering", HELD_AT) and (controls / "hold").exists():
            time.sleep(0.02)
            progress(stage, done, total)

    return swap(*arguments, progress=holding, **options)


sys.addaudithook(keep_to_this_machine)
guard.explicit_score, facedouble.swap = is_red, held_swap
sys.argv = ["facedouble", "studio", "--port", "0"]
main()
