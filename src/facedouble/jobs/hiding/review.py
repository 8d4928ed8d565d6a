"""`--review`: one page to check before publishing, with no script and nothing fetched."""

import base64
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2

from facedouble.errors import InputError
from facedouble.jobs.hiding.inspection import UNCHANGED, Entry, Inspection, both, inspect
from facedouble.jobs.order import Order
from facedouble.jobs.report import Report
from facedouble.jobs.workshop import Workshop
from facedouble.media import Frame, Plate, open_plate, write_picture
from facedouble.media.inventory import Inventory, inventory
from facedouble.pages import render_page
from facedouble.provenance import Delivery
from facedouble.provenance.delivery import deliver_picture, place_together
from facedouble.threads import one_thread_a_stage
from facedouble.tracking.mesh_network import window_around
from facedouble.tracking.track import Analysis, describe, numbers_in, spans
from facedouble.tracking.tracklets import Tracklet
from facedouble.tracking.window import Window

VERSION = 1
_MOST_PICTURED = 150  # entries of each kind for a plate, at 30 kB each; the rest are listed
_PICTURE = 160  # pixels
_CONTEXT = 1.4  # windows across a picture


@dataclass(frozen=True)
class _Section:
    plate: Plate
    report: Report
    found: Inspection
    pictures: dict[Entry, tuple[str, str]]  # JPEGs in base 64, of the plate and of the result
    remains: Inventory


class Review:
    """It claims its page on entry, so that a bad place is found before the work, and writes it on the way out."""

    def __init__(self, folder: Path, order: Order, workshop: Workshop) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: it is a file. Give --review a folder.")
        if order.output and os.path.realpath(folder) == os.path.realpath(order.output):
            raise InputError(f"{folder}: the review shows real faces, so it can't lie among the results. Name another.")
        self.page = folder / "index.html"
        if os.path.lexists(self.page) and not order.overwrite:
            raise InputError(f"{self.page}: already exists; pass --overwrite, or give --review another folder")
        self._delivery = Delivery(self.page, [self.page], [], order.overwrite)
        self._colorspace, self._workshop = order.colorspace, workshop
        self._sections: list[_Section] = []

    def __enter__(self) -> Self:
        self._delivery.__enter__()
        self._delivery.scratch_output.parent.chmod(0o700)
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        try:
            if self._sections and not failure:
                draft = self._delivery.scratch_output
                draft.touch(0o600)
                facts = {"sections": self._sections, "unchanged": UNCHANGED, "version": VERSION, "describe": describe}
                draft.write_text(render_page(__package__, "review.html.jinja", **facts), "utf-8", "backslashreplace")
                place_together([(self._delivery, [draft])])
        finally:
            self._delivery.__exit__()

    def add(self, plate: Plate, analysis: Analysis, report: Report, dismissed: list[Tracklet]) -> list[str]:
        """Returns the summary's notes."""
        result = open_plate(report.output, self._colorspace)
        with one_thread_a_stage():
            found = inspect(plate, result, analysis, report, dismissed, self._workshop)
            pictures = self._pictures(plate, result, analysis, report, found)
        self._sections.append(_Section(plate, report, found, pictures, inventory(result)))
        bare = describe(spans(entry.number for entry in found.bare))
        notes = [f"A second search found what may be an UNCHANGED FACE on frames {bare}."] if bare else []
        return [*notes, f"Check {self.page} before publishing. It shows real faces, so delete it afterwards."]

    def _pictures(
        self, plate: Plate, result: Plate, analysis: Analysis, report: Report, found: Inspection
    ) -> dict[Entry, tuple[str, str]]:
        wanted: dict[int, list[Entry]] = {}
        for entries in (found.faces, found.blurs, found.doubtful):
            for entry in entries[:_MOST_PICTURED]:
                wanted.setdefault(entry.number, []).append(entry)
        swapped = {one.person: numbers_in(one.swapped) for one in report.people}
        pictures = {}
        for before, after in both(plate, result):
            number = before.number
            if number not in wanted:
                continue
            tracks = (t for p in analysis.people if number in swapped.get(p.number, ()) for t in p.tracks)
            new_faces = [window_around(track.mesh_at(number)) for track in tracks if number in track.numbers]
            for entry in wanted[number]:
                view = replace(entry.window, side=_CONTEXT * entry.window.side, roll=0.0)
                engine = report.engine if any(_shows(view, face) for face in new_faces) else None
                pictures[entry] = self._jpeg(before, view, None), self._jpeg(after, view, engine)
        return pictures

    def _jpeg(self, frame: Frame, view: Window, engine: str | None) -> str:
        """It is labelled only if it shows an `engine`'s face."""
        file, rgb = (
            self._delivery.scratch_output.with_name("picture.jpg"),
            view.cut(frame, _PICTURE, cv2.BORDER_CONSTANT),
        )
        if engine:
            deliver_picture(file, rgb, engine=engine, overwrite=True)
        else:
            write_picture(file, rgb)
        return base64.b64encode(file.read_bytes()).decode()


def _shows(view: Window, face: Window) -> bool:
    return max(abs(view.x - face.x), abs(view.y - face.y)) < view.side / 2 + face.side / 3
