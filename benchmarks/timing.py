"""Times whole commands, with models and compiled kernels present and nothing kept about any clip."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

FACEDOUBLE = [sys.executable, "-m", "facedouble"]
FFMPEG = ["ffmpeg", "-v", "error", "-y"]
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "16"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # of memory, at its peak


class Stopwatch:
    def __init__(self, folder: Path) -> None:
        # A child's peak memory counts its parent's, so this process loads nothing.
        subprocess.run(
            [*FACEDOUBLE, "models", "--fetch", "-o", folder / "models"], check=True, stdout=subprocess.DEVNULL
        )
        self._cache = folder / "cache"
        os.environ.update(FACEDOUBLE_MODELS=str(folder / "models"), FACEDOUBLE_CACHE=str(self._cache))
        self.once([*FACEDOUBLE, "demo", "-o", folder / "demo"])  # compiles the kernels

    def forget(self) -> None:
        shutil.rmtree(self._cache, ignore_errors=True)

    def once(self, command: list, **variables: str) -> Cost:
        self.forget()
        started = time.perf_counter()
        process = subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"This failed: {' '.join(map(str, command))}")
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes)

    def in_turn(self, commands: list[list], runs: int) -> list[Cost]:
        """Each command's medians."""
        rounds = [[self.once(command) for command in commands] for _ in range(runs)]
        return [Cost(*map(statistics.median, zip(*own, strict=True))) for own in zip(*rounds, strict=True)]
