"""All that the page shows. It is kept here, so that a reload or a second tab loses nothing."""

import functools
import itertools
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import facedouble
from facedouble.engines import ENGINES, why_not
from facedouble.errors import InputError
from facedouble.jobs.demo_inputs import moving_shot
from facedouble.jobs.report import Report
from facedouble.media import open_plate
from facedouble.media.clips import write_clip
from facedouble.studio.clip import Clip
from facedouble.studio.recipe import Recipe
from facedouble.studio.renders import Render
from facedouble.studio.tasks import Task, log
from facedouble.studio.workspace import Upload, Workspace

RENDERS = "facedouble-renders"


class Session:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.RLock()
        self._opener, self._renderer = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._opening: tuple[str, Task] | None = None
        self._open: Clip | None = None
        self._renders: dict[int, Render] = {}
        self._render_numbers, self._seeds = itertools.count(1), itertools.count(1)

    def calls(self) -> dict[str, Callable[..., Any]]:
        """What the page may call. Those that touch the clip take turns."""
        in_turn = (
            self.state, self.open_upload, self.open_on_disk, self.open_demo, self.close_clip, self.pictures,
            self.give_portrait, self.give_synthetic, self.leave_alone, self.add_keyframe, self.remove_keyframe,
            self.download_keyframe, self.take_keyframes, self.command, self.render, self.cancel, self.discard,
        )  # fmt: skip
        calls = {call.__name__: functools.partial(self._in_turn, call) for call in in_turn}
        return {**calls, "engines": self.engines, "entries": self._workspace.entries}

    def close(self) -> None:
        """Finished renders leave the work folder, which is about to go."""
        for task in [*self._renders.values(), *(self._opening[1:] if self._opening else ())]:
            task.cancel()
        self._opener.shutdown()
        self._renderer.shutdown()
        self._in_turn(self.close_clip)
        for render in self._renders.values():
            if render.report:
                try:
                    folder = render.keep_in(self._workspace.home / RENDERS)
                except OSError:  # footage often lies on a volume that can't be written
                    folder = render.keep_in(Path.home() / RENDERS)
                log.warning("A render is kept in %s.", folder)

    def state(self) -> dict[str, Any]:
        opening = None
        if self._opening and not self._open:
            name, task = self._opening
            opening = task.status() | {"name": name, "error": self._workspace.for_page(task.error)}
        return {
            "home": self._workspace.for_page(str(self._workspace.home)),
            "opening": opening,
            "clip": self._open and self._open.describe(self._reports_on(self._open)),
            "renders": [{"number": number} | render.describe() for number, render in self._renders.items()],
        }

    def open_upload(self, uploads: list[Upload], colorspace: str) -> None:
        self._start_opening(self._workspace.keep(uploads), colorspace)

    def open_on_disk(self, path: str, colorspace: str) -> None:
        plate = self._workspace.on_disk(path)
        for file in open_plate(plate).files:  # a sequence's frames may be links too
            self._workspace.on_disk(file)
        self._start_opening(plate, colorspace)

    def open_demo(self) -> None:
        folder = self._workspace.new_folder(self._workspace.kept)
        self._start_opening(write_clip(folder / "demo.mp4", moving_shot()), "")

    def close_clip(self) -> None:
        """Its renders go on."""
        if self._opening:
            self._opening[1].cancel()
        if self._open:
            self._open.close()
        self._opening = self._open = None

    def pictures(self, frame: int, matte: bool) -> dict[str, str]:
        return self._clip.pictures(frame, matte)

    def give_portrait(self, person: int, uploads: list[Upload]) -> None:
        self._clip.give_face(person, self._workspace.keep(uploads))

    def give_synthetic(self, person: int) -> None:
        self._clip.give_face(person, f"synthetic:{next(self._seeds)}")

    def leave_alone(self, person: int) -> None:
        self._clip.give_face(person, None)

    def add_keyframe(self, frame: int) -> None:
        self._clip.add_keyframe(frame)

    def remove_keyframe(self, frame: int) -> None:
        self._clip.remove_keyframe(frame)

    def download_keyframe(self, frame: int) -> dict[str, str]:
        return self._clip.keyframe(frame)

    def take_keyframes(self, uploads: list[Upload]) -> int:
        return self._clip.take_keyframes([self._workspace.keep([upload]) for upload in uploads])

    def engines(self, checkpoint: str) -> dict[str, str]:
        """Why each can't run; empty for those that can."""
        faults = {name: why_not(name, self._checkpoint(name, checkpoint)) for name in ENGINES}
        return {name: self._workspace.for_page(fault or "") for name, fault in faults.items()}

    def command(self, **settings: Any) -> str:
        return self._recipe(**settings).command(self._workspace.home, self._workspace.for_shell)

    def render(self, **settings: Any) -> None:
        render = self._renders[next(self._render_numbers)] = Render(self._recipe(**settings), self._workspace)
        self._renderer.submit(render.run, render.work)

    def cancel(self, number: int) -> None:
        if number in self._renders:
            self._renders[number].cancel()

    def discard(self, number: int) -> None:
        if number in self._renders and self._renders[number].state not in ("waiting", "running"):
            self._renders.pop(number).discard()

    @property
    def _clip(self) -> Clip:
        if not self._open:
            raise InputError("No clip is open. Drop one on the page.")
        return self._open

    def _reports_on(self, clip: Clip) -> list[Report]:
        return [r.report for r in self._renders.values() if r.report and r.recipe.plate is clip.preview.plate]

    def _recipe(self, engine: str, checkpoint: str, passes: bool, lossless: bool) -> Recipe:
        trained = self._checkpoint(engine, checkpoint)
        return self._clip.recipe(engine=engine, checkpoint=trained, passes=passes, lossless=lossless)

    def _checkpoint(self, engine: str, typed: str) -> Path | None:
        return self._workspace.on_disk(typed) if typed and engine != "mesh" else None

    def _start_opening(self, plate: Path, colorspace: str) -> None:
        def work() -> None:
            preview = facedouble.open_preview(plate, colorspace=colorspace or None, progress=task.progress)
            clip = Clip(preview, colorspace or None, self._workspace)
            with self._lock:
                if self._opening and self._opening[1] is task:
                    self._open = clip
                else:
                    clip.close()

        self.close_clip()
        self._opening = self._workspace.for_page(plate.name), (task := Task())
        self._opener.submit(task.run, work)

    def _in_turn(self, call: Callable[..., Any], **arguments: Any) -> Any:
        with self._lock:
            return call(**arguments)
