"""Keeps a job's secret for just as long as its unfinished work, so that it can go on with the same stand-ins.

The secret lies in the cache, encrypted, and its key in the work folder. So neither place alone tells anything, and
however the folder goes, the secret goes with it.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from facedouble.jobs.hiding.stand_in_file import Secret, write_privately
from facedouble.media import Plate
from facedouble.weights import cache_dir

VERSION = 1


class Unfinished:
    def __init__(self, plate: Plate, work_folder: Path) -> None:
        self._key = work_folder.resolve() / "key"
        self._entry = _folder() / hashlib.sha256(os.fsencode(self._key)).hexdigest()[:32]
        self._stamp = {"version": VERSION, "key": str(self._key)}
        self._plate = plate.digest.encode()

    def recall(self) -> Secret | None:
        """What a stopped job on this very plate left."""
        with suppress(OSError, ValueError, KeyError, TypeError, InvalidToken):
            stored = json.loads(self._entry.read_bytes())
            plate, _, text = Fernet(self._key.read_bytes()).decrypt(stored["secret"]).partition(b" ")
            if stored["version"] == VERSION and plate == self._plate:
                return Secret.model_validate_json(text)
        return None

    def keep(self, secret: Secret) -> None:
        key = Fernet.generate_key()
        sealed = Fernet(key).encrypt(self._plate + b" " + secret.model_dump_json().encode())
        with suppress(OSError):  # without it, a stopped job only starts again
            self._entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_privately(self._key, key)
            write_privately(self._entry, json.dumps(self._stamp | {"secret": sealed.decode()}).encode())


def clear_abandoned() -> None:
    """Removes every entry whose key has gone, and the bare seeds that release 0.2.0 left."""
    for entry in _folder().glob("[!.]*"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            if Path(json.loads(entry.read_bytes())["key"]).exists():
                continue
        with suppress(OSError):
            entry.unlink()


def _folder() -> Path:
    return cache_dir() / "unfinished"
