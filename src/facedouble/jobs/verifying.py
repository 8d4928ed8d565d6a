"""The job behind `verify`: reads the label, and searches the faces for the watermark."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from facedouble.errors import InputError, ModelError
from facedouble.jobs.report import Verdict
from facedouble.jobs.workshop import Workshop
from facedouble.media import Frame, Plate, open_plate
from facedouble.provenance import read_label
from facedouble.provenance.names import files_of
from facedouble.threads import one_thread_a_stage
from facedouble.watermark.pattern import public_key
from facedouble.watermark.reading import Evidence
from facedouble.watermark.search import evidence_in

FALSE_ALARMS = 1e-6  # for each thing verified, however long it is and however many faces it shows
MOST_STRETCHES = 24

_STRETCH = 5.0  # seconds read as one; longer would find a fainter mark, but an edit inside it shifts the pattern
_FASTEST = 30  # frames a second that are looked at


def run_verify(path: Path, workshop: Workshop) -> Verdict:
    label = read_label(path)
    try:
        with one_thread_a_stage():
            found, detail = _look_for_mark(Search(path, workshop))
    except ModelError as error:
        found, detail = False, f"not looked for: {str(error).rstrip('.')}"
    return Verdict(label.valid, found, label.altered, label.consent, label.detail, detail)


@dataclass(frozen=True)
class Candidate:
    """One face through one stretch."""

    where: str
    evidence: Evidence
    share: float  # of the false alarms; all the shares of a search add up to less than 1


class Search:
    """The faces of a file, a sequence or a folder, in stretches that are spread evenly if it is long."""

    def __init__(self, path: Path, workshop: Workshop) -> None:
        self._path, self._workshop = path, workshop
        self.stretches = 0  # read so far
        self.whole = True  # nothing was passed over, or broke off

    def __iter__(self) -> Iterator[Candidate]:
        sources = self._sources()
        chosen = sources[:: math.ceil(len(sources) / MOST_STRETCHES)]
        self.whole = len(chosen) == len(sources)
        for source in chosen:
            try:
                yield from self._in(open_plate(source), MOST_STRETCHES // len(chosen))
            except InputError:  # a label can be on any kind of file
                self.whole = False

    def _sources(self) -> list[Path]:
        """A sequence counts as one, and any other file in a folder on its own."""
        files = files_of(self._path)
        if files == [self._path]:
            return files
        try:
            in_sequence = set(open_plate(self._path).files)
        except InputError:
            return files
        return [self._path, *(file for file in files if file not in in_sequence)]

    def _in(self, plate: Plate, most: int) -> Iterator[Candidate]:
        step, length = max(round(plate.rate / _FASTEST), 1), math.ceil(_STRETCH * plate.rate)
        every = max(math.ceil(plate.expected_frames / length / most), 1)
        for index, frames in itertools.groupby(self._readable(plate), lambda f: (f.number - plate.first) // length):
            if index % every or index // every >= most:
                self.whole = False
                if index >= (most - 1) * every:
                    return
                continue
            faces = list(evidence_in(itertools.islice(frames, 0, None, step), self._workshop.finder))
            self.stretches += 1
            where = "" if plate.path == self._path else f" in {plate.path.name}"
            where += f" in the stretch from frame {plate.first + index * length}" * (plate.expected_frames > length)
            # 1/2 + 1/6 + 1/12 + ... stays under 1, so the search can stop at its first find.
            yield from (Candidate(where, e, 1 / (self.stretches * (self.stretches + 1) * len(faces))) for e in faces)

    def _readable(self, plate: Plate) -> Iterator[Frame]:
        try:
            yield from plate.frames()
        except InputError:
            self.whole = False


def _look_for_mark(search: Search) -> tuple[bool, str]:
    faces = 0
    for candidate in search:
        faces += 1
        if candidate.evidence.chance(public_key()) < FALSE_ALARMS * candidate.share:
            return True, f"found on a face{candidate.where}"
    if not search.stretches:
        return False, "not looked for, as no picture could be read"
    detail = "not found" if faces else "not found, as no face was seen"
    return False, detail if search.whole else f"{detail}; only a part was searched"
