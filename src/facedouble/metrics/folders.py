"""Folders of clips, and of the results that go with them."""

from pathlib import Path

from facedouble.errors import InputError
from facedouble.media import pictures_in
from facedouble.media.containers import CONTAINERS
from facedouble.media.plate import SWAPPED


def is_batch(path: Path) -> bool:
    """A folder of clips, as opposed to the folder of one sequence."""
    return path.is_dir() and (any(map(_is_video, _footage_in(path))) or not pictures_in(path))


def clips_in(folder: Path) -> dict[str, Path]:
    """Videos and folders of frames, by name without the extension. Swaps that lie beside them are left out."""
    clips: dict[str, Path] = {}
    for path in _footage_in(folder):
        name = _name(path)
        if not name.endswith(SWAPPED) and clips.setdefault(name, path) != path:
            raise InputError(f"{path}: its name differs from {clips[name].name} only by the extension. Rename one.")
    if not clips:
        raise InputError(f"{folder}: it holds no clips. Name a folder of videos, or of folders of frames.")
    return clips


def result_in(folder: Path, name: str) -> Path:
    """NAME.swapped or else NAME, in any format."""
    footage = _footage_in(folder)
    for wanted in (name + SWAPPED, name):
        found = [path for path in footage if _name(path) == wanted]
        if len(found) > 1:
            raise InputError(f"{found[0]}: {found[1].name} is a result for {name} too. Keep one.")
        if found:
            return found[0]
    raise InputError(f"{folder}: it holds no result for {name}. Add one, named as in {name}.mp4.")


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"{folder}: it is not a folder. Name a folder of clips.")


def _footage_in(folder: Path) -> list[Path]:
    check_folder(folder)
    shown = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(path for path in shown if _is_video(path) or (path.is_dir() and pictures_in(path)))


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in CONTAINERS and not path.is_dir()


def _name(path: Path) -> str:
    return path.name if path.is_dir() else path.stem
