"""Short segments, and ways to stop a job among them."""

import subprocess
import sys
import textwrap

import av
from media.footage import load

from facedouble.jobs.rendering import segments

LENGTH = 6  # frames in a segment


class PlugPulledError(Exception):
    pass


def shorten_segments(monkeypatch):
    monkeypatch.setattr(segments, "QUICK_FRAMES", LENGTH)
    monkeypatch.setattr(segments, "SLOW_FRAMES", LENGTH)


def stop_at(frame):
    def progress(stage, done, total):
        if (stage, done) == ("Rendering", frame):
            raise PlugPulledError

    return progress


class Counter:
    """A progress callback that counts the frames really rendered."""

    rendered = 0

    def __call__(self, stage, done, total):
        self.rendered += stage == "Rendering"


def start_command(*words, prelude=""):
    """The real command in a process of its own, after `prelude` has run there."""
    program = (
        f"from facedouble.jobs.rendering import segments; segments.QUICK_FRAMES = segments.SLOW_FRAMES = {LENGTH}\n"
    )
    # A background job's children are born ignoring Ctrl-C.
    program += "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    program += textwrap.dedent(prelude) + "\nfrom facedouble.cli import main; main()"
    command = [sys.executable, "-c", program, *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def stall_at(frame):
    """A prelude that says so on stdout and hangs when this frame is drawn."""
    return f"""
        import time
        from facedouble.jobs.rendering import renderer
        def composite(frame, *rest, real=renderer.composite):
            if frame.number == {frame}:
                time.sleep(1)
                print("stalled", flush=True)
                time.sleep(600)
            return real(frame, *rest)
        renderer.composite = composite
    """


def content(path):
    """Every packet with its times, or every picture of a folder."""
    if path.is_dir():
        return [(file.name, load(file)[0].tobytes()) for file in sorted(path.iterdir()) if file.suffix != ".c2pa"]
    with av.open(f"file:{path}") as container:
        return [(p.stream_index, p.pts, p.dts, p.duration, bytes(p)) for p in container.demux() if p.size]


def names(folder):
    return sorted(file.name for file in folder.iterdir())
