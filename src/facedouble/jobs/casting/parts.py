"""From a job's options to the parts that the second pass renders."""

from dataclasses import dataclass
from pathlib import Path

from facedouble.engines.interface import Engine, Role
from facedouble.errors import InputError
from facedouble.identity.face import Face
from facedouble.identity.portraits import face_from
from facedouble.jobs.casting.brief import Brief, check_brief, whos_and_faces
from facedouble.jobs.casting.choosing import Chooser, Who
from facedouble.jobs.casting.sources import FaceLike, Portraits, Source, SourceShelf
from facedouble.jobs.rendering.part import Part
from facedouble.jobs.workshop import Workshop
from facedouble.keyframing.choice import choose, unrest
from facedouble.keyframing.supplied import Edits, KeyframeFolder
from facedouble.media import Plate
from facedouble.tracking.crop import Crop, Cropper
from facedouble.tracking.mesh_network import window_around
from facedouble.tracking.track import Analysis, Person, Track
from facedouble.tracking.unwrap import size_for

_KEYFRAMES_AS_PORTRAITS = 4


@dataclass(frozen=True)
class _Entry:
    chooser: Chooser
    source: Source | None
    editor: Edits | None


class Casting:
    """Reads and checks everything that it can before the plate is tracked."""

    def __init__(
        self,
        brief: Brief,
        plate: Plate,
        engine: Engine,
        workshop: Workshop,
        shelf: SourceShelf | None = None,
        source: Source | None = None,
    ) -> None:
        """A `source` takes the place of the brief's face."""
        check_brief(brief, engine)
        self._shelf, self._source = shelf or SourceShelf(workshop), source
        self._brief, self._plate, self._workshop = brief, plate, workshop
        self._folder = KeyframeFolder(Path(brief.keyframes), plate) if brief.keyframes is not None else None
        for number, file in self._folder.files.items() if self._folder else ():
            workshop.check(self._folder.read(number), str(file))  # type: ignore[union-attr]
        self._entries = [self._entry(who, face) for who, face in whos_and_faces(brief)]

    def _entry(self, who: Who | None, face: FaceLike | None) -> _Entry:
        source, editor = None if face is None else self._source or self._shelf.open(face), None
        if self._brief.editor is not None:
            if not isinstance(source, Portraits):
                raise InputError("--editor needs a portrait to work from. Name one with --face.")
            editor = source.editor(self._brief.editor)
        return _Entry(Chooser(who, self._workshop), source, editor)

    @property
    def files(self) -> list[Path]:
        """Every input besides the plate."""
        portraits = [file for entry in self._entries if entry.source for file in entry.source.files]
        pictures = [entry.chooser.who.picture for entry in self._entries if entry.chooser.who]
        return [*portraits, *filter(None, pictures), *(self._folder.files.values() if self._folder else ())]

    def parts(self, analysis: Analysis, frames: range) -> list[Part]:
        cast: dict[Person, _Entry] = {}
        # `all` takes whoever is left.
        for entry in sorted(self._entries, key=lambda entry: entry.chooser.who == Who()):
            for person in entry.chooser.choose(self._plate.path, analysis, frames):
                if cast.setdefault(person, entry) is not entry and entry.chooser.who != Who():
                    raise InputError(f"--cast gives person {person.number} two faces. Give each person one.")
        return self._parts(cast, analysis, frames)

    def parts_of(self, people: list[Person], analysis: Analysis) -> list[Part]:
        """For people whom the caller has chosen, with the brief's one face."""
        return self._parts(dict.fromkeys(people, self._entries[0]), analysis, analysis.numbers)

    def _parts(self, cast: dict[Person, _Entry], analysis: Analysis, frames: range) -> list[Part]:
        keyed = self._keyframe_crops(list(cast), analysis)
        parts = []
        for entry in self._entries:
            if people := [person for person in analysis.people if cast.get(person) is entry]:
                faces = entry.source.faces(people) if entry.source else [self._keyed_face(p, keyed[p]) for p in people]
                for person, face in zip(people, faces, strict=True):
                    parts += [self._part(person, track, face, entry, frames) for track in person.tracks]
        return [part for part in parts if part.numbers]

    def _part(self, person: Person, track: Track, face: Face, entry: _Entry, frames: range) -> Part:
        brief = self._brief
        return Part(
            person,
            Role(track, face, choose(track, brief.keyframe_interval), brief.hiding),
            range(max(track.first, frames.start), min(track.last + 1, frames.stop)),
            edits=self._folder or entry.editor,
            retouched=bool(self._folder and entry.source),
            grayscale=brief.grayscale_keyframes,
        )

    def _keyframe_crops(self, people: list[Person], analysis: Analysis) -> dict[Person, list[Crop]]:
        """Checks that each supplied keyframe shows someone chosen, and keeps the calmest few of each person."""
        found: dict[Person, list[tuple[float, Crop]]] = {person: [] for person in people}
        if not self._folder:
            return {}
        for number, file in self._folder.files.items():
            if number not in analysis.numbers:
                first, last = analysis.numbers[0], analysis.numbers[-1]
                raise InputError(
                    f"{file}: frame {number} is past the plate's frames {first} to {last}. Rename or remove it."
                )
            picture, faces = self._folder.read(number), 0
            picture.pixel_aspect = self._plate.pixel_aspect
            for person, track in ((p, t) for p in people for t in p.tracks if number in t.numbers):
                sighting = self._workshop.finder.settle(picture, window_around(track.mesh_at(number)), tries=2)
                if sighting.presence > 0:
                    crop = Cropper(self._workshop.cover)(picture, sighting.mesh)
                    found[person].append((float(unrest(track)[number - track.first]), crop))
                    found[person] = sorted(found[person], key=lambda entry: entry[0])[:_KEYFRAMES_AS_PORTRAITS]
                    faces += 1
            if not faces:
                raise InputError(
                    f"{file}: it has no face where frame {number} has the one to replace. Check its number."
                )
        return {person: [crop for _, crop in crops] for person, crops in found.items()}

    def _keyed_face(self, person: Person, crops: list[Crop]) -> Face:
        """For the spots and the shots that no keyframe shows."""
        if not crops:
            raise InputError(
                f"{self._brief.keyframes}: no keyframe shows person {person.number}. Add one, or give --face."
            )
        return face_from(crops, size_for(float("inf")))
