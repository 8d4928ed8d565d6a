"""The open clip, and what the user has chosen for it."""

import itertools
import os
import shutil
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from facedouble.errors import InputError
from facedouble.jobs.previewing.preview import Preview, Rehearsal, shown_size
from facedouble.jobs.report import Report
from facedouble.keyframing.supplied import frame_number
from facedouble.media import read_picture, write_picture
from facedouble.studio.recipe import Cast, Recipe
from facedouble.studio.workspace import Workspace
from facedouble.tracking.track import numbers_in, spans

_LONGEST = 1920  # pixels of a picture in the page
_PICTURES_KEPT = 24  # so that none is removed before the browser has fetched it

Keys = dict[int, Path]  # the user's keyframes, by frame


class Clip:
    """A change that the API refuses leaves everything as it was."""

    def __init__(self, preview: Preview, colorspace: str | None, workspace: Workspace) -> None:
        self.preview, self._colorspace, self._workspace = preview, colorspace, workspace
        self._folder = workspace.new_folder(workspace.served)
        self._serial, self._shown = itertools.count(), deque[Path]()
        self._cast: Cast = {}
        # A keyframe shows the faces that it was made with, and would put them back over any others.
        self._keys_by_cast: dict[frozenset[tuple[int, Path | str]], Keys] = {}
        self._added: set[Path] = set()
        self._keyframes: Path | None = None
        self._rehearsal: Rehearsal | None = None
        self._version = next(self._serial)
        self._thumbnails = {who.person: self._served(preview.thumbnail(who.person)) for who in preview.people}
        self._portraits: dict[int, str] = {}

    @property
    def _keys(self) -> Keys:
        return self._keys_by_cast.get(frozenset(self._cast.items()), {})

    def give_face(self, person: int, face: Path | str | None) -> None:
        cast = {who: given for who, given in sorted({**self._cast, person: face}.items()) if given}
        self._rehearse(cast, self._keys_by_cast.get(frozenset(cast.items()), {}))
        self._portraits.pop(person, None)
        if self._rehearsal and (picture := self._rehearsal.portrait(person)) is not None:
            self._portraits[person] = self._served(picture)

    def add_keyframe(self, number: int) -> None:
        """The engine's own frame, with nobody's paint on it."""
        self._rehearsed()
        folder = self._workspace.new_folder(self._workspace.kept)
        written = self.preview.rehearse(cast=self._cast).write_keyframe(number, folder)
        self._added.add(written)
        self._rehearse(self._cast, self._keys | {number: written})

    def remove_keyframe(self, number: int) -> None:
        self._rehearse(self._cast, {kept: file for kept, file in self._keys.items() if kept != number})

    def take_keyframes(self, files: Sequence[Path]) -> int:
        """Retouched ones. Returns the first one's frame."""
        self._rehearsed()
        for file in files:  # or the folder would pass over it in silence
            read_picture(file)
        self._rehearse(self._cast, self._keys | {frame_number(file): file for file in files})
        return frame_number(files[0])

    def keyframe(self, number: int) -> dict[str, str]:
        """The frame as it now looks, to retouch."""
        file = self._rehearsed().write_keyframe(number, self._workspace.new_folder(self._folder))
        return {"url": self._workspace.url(file), "name": file.name}

    def pictures(self, number: int, matte: bool) -> dict[str, str]:
        """The frame before, and either after or as a matte."""
        files = [self._new_file() for _ in range(2 if self._rehearsal else 1)]
        self._shown.extend(files)
        while len(self._shown) > _PICTURES_KEPT:
            self._shown.popleft().unlink(missing_ok=True)
        self.preview.write_before(number, files[0], longest=_LONGEST)
        if self._rehearsal:
            write = self._rehearsal.write_matte if matte else self._rehearsal.write_after
            write(number, files[1], longest=_LONGEST)
        return {"before": self._workspace.url(files[0]), "after": self._workspace.url(files[-1])}

    def recipe(self, **settings: Any) -> Recipe:
        self._rehearsed()
        return Recipe(self.preview.plate, self._colorspace, self._cast, self._keyframes, **settings)

    def describe(self, reports: list[Report]) -> dict[str, Any]:
        """`reports` are of its finished renders, which have looked at every frame for misses."""
        preview, for_page = self.preview, self._workspace.for_page
        missed = self._rehearsal.missed if self._rehearsal else {}
        for found in (person for report in reports for person in report.people if person.person in missed):
            missed[found.person] = spans(numbers_in(missed[found.person] + found.missed))
        people = [
            {
                "number": who.person,
                "frames": who.frames,
                "box": who.box,
                "picture": who.picture,
                "thumbnail": self._thumbnails[who.person],
                "face": for_page(face.name if isinstance(face := self._cast.get(who.person, ""), Path) else face),
                "portrait": self._portraits.get(who.person),
                "missed": missed.get(who.person, []),
            }
            for who in preview.people
        ]
        chosen = dict.fromkeys(self._rehearsal.keyframes if self._rehearsal else [], "suggested")
        own = {number: "added" if file in self._added else "retouched" for number, file in self._keys.items()}
        return {
            "id": self._folder.name,
            "version": self._version,
            "name": for_page(preview.plate.path.name),
            "size": [preview.plate.width, preview.plate.height],
            "shownSize": shown_size(preview.plate, _LONGEST),
            "rate": preview.plate.rate,
            "first": preview.numbers[0],
            "last": preview.numbers[-1],
            "shots": preview.shots,
            "people": people,
            "keyframes": sorted((chosen | own).items()),
            "setAside": sum(map(len, self._keys_by_cast.values())) - len(self._keys),
            "notes": [for_page(note) for note in preview.notes],
        }

    def close(self) -> None:
        self.preview.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _rehearse(self, cast: Cast, keys: Keys) -> None:
        """Each set of keyframes gets a folder of its own, so that a queued render keeps the set that it was given."""
        folder = None
        if keys:
            folder = self._workspace.new_folder(self._workspace.kept)
            for file in keys.values():
                os.link(file, folder / file.name)
        self._rehearsal = self.preview.rehearse(cast=cast, keyframes=folder) if cast else None
        self._cast, self._keyframes, self._version = cast, folder, next(self._serial)
        self._keys_by_cast[frozenset(cast.items())] = keys

    def _rehearsed(self) -> Rehearsal:
        if not self._rehearsal:
            raise InputError("No face was given. Give someone a portrait or a synthetic face.")
        return self._rehearsal

    def _new_file(self) -> Path:
        return self._folder / f"{next(self._serial)}.jpg"

    def _served(self, picture: np.ndarray) -> str:
        write_picture(file := self._new_file(), picture)
        return self._workspace.url(file)
