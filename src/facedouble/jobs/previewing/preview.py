"""A tracked plate, held open so that any frame can be seen with any face at once."""

import functools
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self, cast

import cv2
import numpy as np

from facedouble.aliases import PathLike, Progress
from facedouble.compositing.matte import whole_matte
from facedouble.errors import InputError
from facedouble.jobs.casting.brief import Brief, CastLike
from facedouble.jobs.casting.choosing import WhoLike
from facedouble.jobs.casting.parts import Casting
from facedouble.jobs.casting.sources import FaceLike, SourceShelf
from facedouble.jobs.previewing.spool import Spool
from facedouble.jobs.previewing.stage import MOST_STUDIED, Stage
from facedouble.jobs.rendering.ledger import Ledger
from facedouble.jobs.rendering.part import Drawn, Part
from facedouble.jobs.rendering.segments import Findings
from facedouble.jobs.roster import appearances, calmest, thumbnail
from facedouble.jobs.workshop import Workshop
from facedouble.keyframing.supplied import file_name, keyframe_pixels
from facedouble.media import Frame, Plate, open_plate, write_picture
from facedouble.media.samples import quantise
from facedouble.provenance import Delivery
from facedouble.provenance.delivery import deliver_picture
from facedouble.threads import one_thread_a_stage
from facedouble.tracking.recogniser import Recogniser
from facedouble.tracking.track import Span
from facedouble.weights import cache_dir


def open_preview(
    plate: PathLike,
    *,
    colorspace: str | None = None,
    recogniser: Recogniser | None = None,
    progress: Progress | None = None,
) -> "Preview":
    """Guards and tracks a plate as `swap` does, and studies its people. Close the result, or use it in `with`."""
    return Preview(open_plate(Path(plate), colorspace), colorspace, Workshop(recogniser, progress))


class Preview:
    """`numbers`, `shots` and `people` are as `faces` gives them, and `times` holds each frame's, in seconds.

    Any thread may use it; calls take turns.
    """

    def __init__(self, plate: Plate, colorspace: str | None, workshop: Workshop) -> None:
        self.plate, self._workshop, self._lock = plate, workshop, threading.RLock()
        with self._turn(), ExitStack() as undo:
            self._analysis = analysis = workshop.analyse(plate, colorspace)
            self.numbers, self.shots, self.times = analysis.numbers, analysis.shots, analysis.times
            self.people, self.notes = appearances(analysis), plate.notes + workshop.notes()
            self._spool, self._shelf = Spool(plate, cache_dir()), SourceShelf(workshop)
            undo.callback(self.close)
            self._stage = Stage(cast(Plate, self._spool), analysis.people, workshop)
            self._prepare()
            undo.pop_all()

    def thumbnail(self, person: int) -> np.ndarray:
        """That person's head on their calmest frame: uint8 RGB, square."""
        if not 1 <= person <= len(self.people):
            raise InputError(f"{self.plate.path}: it has no person {person}. Choose one of `people`.")
        number, track = calmest(self._analysis.people[person - 1])
        with self._turn():
            return thumbnail(self._spool.at(number), track)

    def write_before(self, number: int, output: PathLike, *, longest: int | None = None) -> None:
        """The plate's own frame, as a PNG or JPEG with square pixels, and no side over `longest`."""
        with self._turn(), Delivery(Path(output), [Path(output)], self.plate.files, overwrite=False):
            write_picture(Path(output), shown(self._frame(number), longest))

    def rehearse(
        self,
        face: FaceLike | None = None,
        *,
        who: WhoLike | None = None,
        cast: CastLike | None = None,
        keyframes: PathLike | None = None,
    ) -> "Rehearsal":
        """Takes, checks and guards these as `swap` does."""
        with self._turn():
            casting = Casting(Brief(face, who, cast, keyframes), self.plate, self._stage, self._workshop, self._shelf)
            return Rehearsal(self, casting.parts(self._analysis, self.numbers), [*self.plate.files, *casting.files])

    def close(self) -> None:
        with self._lock:
            self._spool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _prepare(self) -> None:
        """Does now what the first looks would wait for: decoding, and the study of the longest tracks."""
        spooled = self.numbers[: self._spool.capacity]
        for number in self._workshop.counted("Decoding", spooled, len(spooled)):
            self._spool.keep(number)
        if self.people:
            parts = [part for part in self.rehearse("synthetic", who="all")._parts if part.numbers[-1] in spooled]
            longest = sorted(parts, key=lambda part: len(part.numbers))[-MOST_STUDIED:]
            for part in self._workshop.counted("Studying faces", longest, len(longest)):
                self._stage.draw(self._spool.at(part.numbers[0]), [part])

    def _frame(self, number: int) -> Frame:
        if number not in self.numbers:
            first, last = self.numbers[0], self.numbers[-1]
            raise InputError(f"{self.plate.path}: it has no frame {number}. Choose one from {first} to {last}.")
        return self._spool.at(number)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock, one_thread_a_stage():
            yield


class Rehearsal:
    """One casting of a `Preview`, drawn by the mesh engine. All that it writes is marked and labelled."""

    def __init__(self, preview: Preview, parts: list[Part], inputs: list[Path]) -> None:
        self._preview, self._parts, self._inputs = preview, parts, inputs
        self._ledger = Ledger((part.person for part in parts), preview.numbers)
        self._findings: Findings = []

    @functools.cached_property
    def keyframes(self) -> list[int]:
        """The frames that `facedouble.keyframes` would write."""
        return sorted({number for part in self._parts for number in part.role.keyframes})

    @property
    def missed(self) -> dict[int, list[Span]]:
        """For each person, where tracking lost them, and any frame written so far that `swap` would list too."""
        with self._preview._lock:
            return {report.person: report.missed for report in self._ledger.reports(self._findings)}

    def portrait(self, person: int) -> np.ndarray | None:
        """The head in that person's most frontal portrait, as uint8 RGB. A synthetic face has none."""
        return next((part.role.face.picture for part in self._parts if part.person.number == person), None)

    def write_after(self, number: int, output: PathLike, *, longest: int | None = None) -> None:
        """The swapped frame, laid out as by `Preview.write_before`."""
        with self._preview._turn():
            self._deliver(shown(self._drawn(number)[0], longest), Path(output))

    def write_matte(self, number: int, output: PathLike, *, longest: int | None = None) -> None:
        """That frame of `--matte`, laid out likewise."""
        with self._preview._turn():
            frame, drawn = self._drawn(number)
            matte = quantise(whole_matte(frame, ((one.crop.box, one.matte) for one in drawn)), np.uint8)
            self._deliver(cv2.cvtColor(cv2.resize(matte, shown_size(frame, longest)), cv2.COLOR_GRAY2RGB), Path(output))

    def write_keyframe(self, number: int, folder: PathLike) -> Path:
        """Any frame that has a new face on it, as `keyframes` would write it."""
        with self._preview._turn():
            frame, drawn = self._drawn(number)
            if not drawn:
                raise InputError(f"Frame {number} shows nobody who gets a new face. Choose a frame that does.")
            self._deliver(keyframe_pixels(frame), output := Path(folder, file_name(number)))
        return output

    def _drawn(self, number: int) -> tuple[Frame, list[Drawn]]:
        frame = self._preview._frame(number)
        drawn = self._preview._stage.draw(frame, self._parts)
        self._ledger.note(frame, drawn)
        self._findings += [(person, [], showing) for person, _, showing in self._ledger.hand_over() if showing]
        return frame, drawn

    def _deliver(self, picture: np.ndarray, output: Path) -> None:
        deliver_picture(output, picture, engine=Stage.name, inputs=self._inputs)


def shown_size(picture: Frame | Plate, longest: int | None) -> tuple[int, int]:
    """Width and height with square pixels, and no side over `longest`."""
    width, height = picture.width * picture.pixel_aspect, picture.height
    shrink = min(1.0, longest / max(width, height)) if longest else 1.0
    return max(1, round(width * shrink)), max(1, round(height * shrink))


def shown(frame: Frame, longest: int | None) -> np.ndarray:
    return frame.view(frame.box, shown_size(frame, longest))
