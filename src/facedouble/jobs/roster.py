"""The job behind `faces`: who is in a plate, and a contact sheet to tell them by."""

import math
from pathlib import Path

import cv2
import numpy as np

from facedouble.errors import InputError
from facedouble.jobs.report import Appearance, Roster
from facedouble.jobs.workshop import Workshop
from facedouble.keyframing.choice import unrest
from facedouble.media import Frame, Plate, open_plate, write_picture
from facedouble.media.reel import Reel
from facedouble.threads import one_thread_a_stage
from facedouble.tracking.mesh_network import window_around
from facedouble.tracking.stillness import is_picture
from facedouble.tracking.track import Analysis, Person, Track

_TILE = 192
_COLUMNS = 8


def run_faces(path: Path, sheet: Path | None, colorspace: str | None, overwrite: bool, workshop: Workshop) -> Roster:
    plate = open_plate(path, colorspace)
    if sheet and sheet.exists() and (not overwrite or any(map(sheet.samefile, plate.files))):
        raise InputError(f"{sheet}: it already exists. Choose another -o, or pass --overwrite if it is not the plate.")
    with one_thread_a_stage():
        analysis = workshop.analyse(plate, colorspace)
        notes = plate.notes + workshop.notes()
        written = _write(_contact_sheet(plate, analysis.people), sheet, plate, notes) if analysis.people else None
    return Roster(analysis.frames, analysis.shots, appearances(analysis), written, notes)


def appearances(analysis: Analysis) -> list[Appearance]:
    return [Appearance(p.number, p.frames, p.box, is_picture(p, analysis)) for p in analysis.people]


def calmest(person: Person) -> tuple[int, Track]:
    """The frame to know them by, and its track."""
    track = max(person.tracks, key=len)
    return track.first + int(unrest(track).argmin()), track


def thumbnail(frame: Frame, track: Track) -> np.ndarray:
    return window_around(track.mesh_at(frame.number)).cut(frame, _TILE, cv2.BORDER_CONSTANT)


def _contact_sheet(plate: Plate, people: list[Person]) -> np.ndarray:
    """Each person's calmest frame, with their number."""
    best = {person: calmest(person) for person in people}
    columns = min(len(people), _COLUMNS)
    sheet = np.zeros((math.ceil(len(people) / columns) * _TILE, columns * _TILE, 3), np.uint8)
    reel = Reel(plate.frames(), {number for number, _ in best.values()})
    for person, (number, track) in sorted(best.items(), key=lambda entry: entry[1][0]):
        reel.release(number - 1)
        tile = thumbnail(reel.at(number), track)
        tile[:34, : 14 + 18 * len(str(person.number))] //= 4
        cv2.putText(tile, str(person.number), (7, 26), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (255, 255, 255), 2, cv2.LINE_AA)
        top, left = (_TILE * place for place in divmod(person.number - 1, columns))
        sheet[top : top + _TILE, left : left + _TILE] = tile
    return sheet


def _write(picture: np.ndarray, named: Path | None, plate: Plate, notes: list[str]) -> Path | None:
    """The default place is beside the plate, under a name that is free or already holds this very sheet."""
    try:
        if named:
            write_picture(named, picture)
            return named
        for copy in range(1, 1000):
            path = plate.path.with_name(f"{plate.path.stem}.faces{f'-{copy}' if copy > 1 else ''}.png")
            if not path.exists():
                write_picture(path, picture)
                return path
            if np.array_equal(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB), picture):
                return path
    except OSError as error:
        if named:
            raise InputError(f"{named}: it can't be written ({error.strerror}). Choose another -o.") from error
        notes.append(f"No contact sheet was written beside the plate ({error.strerror}); name a place with -o.")
    return None
