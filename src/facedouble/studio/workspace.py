"""The two folders that the studio may touch: the one that it was started in, and its own."""

import hashlib
import os
import re
import tempfile
from pathlib import Path
from urllib.parse import quote

from facedouble.errors import InputError
from facedouble.summaries import plain

Upload = dict[str, str]  # "stored": where Gradio put it; "name": what the user's file is called

_MOST_LISTED = 200


class Workspace:
    """The page only reads `home`. Of `work`, only `served` goes to the browser, and holds nothing that was uploaded."""

    def __init__(self, home: Path, work: Path) -> None:
        self.home, self._work = home.resolve(), work.resolve()
        self.incoming, self.served, self.kept = (self._work / name for name in ("incoming", "served", "kept"))
        for folder in (self.incoming, self.served, self.kept):
            folder.mkdir()

    def on_disk(self, typed: str | Path) -> Path:
        """A path within the home folder, with every link followed."""
        if "\0" in str(typed) or not Path(os.path.realpath(self.home / typed)).is_relative_to(self.home):
            raise InputError(f"{typed}: it lies outside {self.home}. Start the studio in a folder that holds it.")
        return self.home / typed

    def entries(self, typed: str) -> list[str]:
        """Ways to complete a path."""
        folder, slash, start = typed.rpartition("/")
        try:
            found = sorted(self.on_disk(folder + slash).iterdir())
        except (InputError, OSError):
            return []
        found = [entry for entry in found if entry.name.startswith(start) and not entry.name.startswith(".")]
        return [plain(folder + slash + entry.name + "/" * entry.is_dir()) for entry in found[:_MOST_LISTED]]

    def keep(self, uploads: list[Upload]) -> Path:
        """One upload under its own name, or a folder of several. The same files again give the same path."""
        stored = [Path(upload["stored"]).resolve() for upload in uploads]
        names = [upload["name"] for upload in uploads]
        if not stored or not all(file.is_relative_to(self.incoming) and file.is_file() for file in stored):
            raise InputError("The upload did not arrive. Try it again.")
        if odd := [name for name in names if name in ("", "..") or "\0" in name or Path(name).name != name]:
            raise InputError(f"{odd[0]!r} can't be a file's name. Rename it.")
        # Gradio names each upload's folder by its content.
        folder = self.kept / hashlib.sha256(repr(sorted(zip(stored, names, strict=True))).encode()).hexdigest()[:8]
        folder = folder / "pictures" if len(stored) > 1 else folder
        folder.mkdir(parents=True, exist_ok=True)
        for file, name in zip(stored, names, strict=True):
            if not (folder / name).exists():
                os.link(file, folder / name)
        return folder if len(stored) > 1 else folder / names[0]

    def new_folder(self, parent: Path) -> Path:
        return Path(tempfile.mkdtemp(prefix="", dir=parent))

    def url(self, file: Path) -> str:
        return f"work/{quote(os.fsencode(file.relative_to(self.served).as_posix()))}"

    def for_shell(self, path: Path) -> str:
        """As a command run in the home folder would name it."""
        name = str(path.relative_to(self.home)) if path.is_relative_to(self.home) else str(path)
        return f"./{name}" if name.startswith("-") else name

    def for_page(self, line: str) -> str:
        """One line, with files under the names that the user knows them by."""
        work, home, slash = (re.escape(str(part)) for part in (self._work, self.home, os.sep))
        return plain(re.sub(rf"{work}{slash}\w+{slash}\w+{slash}|{home}{slash}(?=\S)", "", line))
