"""The one way by which swapped pictures reach the user's disk: whole, labelled, and over nothing they need."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

import numpy as np
from filelock import FileLock, Timeout

from facedouble.errors import FacedoubleError, InputError
from facedouble.media import write_picture
from facedouble.media.numbering import FRAME_FIELD
from facedouble.provenance.label import check_signer, label
from facedouble.provenance.names import files_of, sidecar_for


class Delivery:
    """Checks the destination on entry, lends a scratch folder, and leaves nothing behind but what was published.

    `output` is a file, a sequence pattern or a folder, and `files` are the paths that it will stand for. Each of
    `inputs` may be any of the three too. Write to `scratch_output` as if it were `output`, then call `publish`.
    With `resumes`, the scratch folder is found as an earlier run left it.
    """

    scratch_output: Path
    keeps_work = False  # set it to leave the scratch folder for another run

    def __init__(
        self, output: Path, files: list[Path], inputs: list[Path], overwrite: bool, *, resumes: bool = False
    ) -> None:
        self._resumes = resumes
        self._output, self._files, self._inputs, self._overwrite = output, files, inputs, overwrite
        self._is_folder = any(file.parent == output for file in files)
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        check_signer()
        with ExitStack() as cleanup:
            try:
                self._claim_scratch(cleanup)
                self._take_back()
                self._check_targets([*self._files, sidecar_for(self._output)])
                (self._prepare if self._resumes else self.clear)()
            except OSError as error:
                raise InputError(f"{self._output}: can't be written ({error.strerror}); choose another -o") from error
            self._cleanup, self.keeps_work = cleanup.pop_all(), False
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def clear(self) -> None:
        """Empties the scratch folder."""
        shutil.rmtree(self.scratch_output.parent, ignore_errors=True)
        self._prepare()

    def publish(self, written: list[Path], *, engine: str, consent: Path | None = None) -> list[Path]:
        """Label the files `written` in the scratch folder, and move them into place. Returns their final paths."""
        return publish_together([(self, written)], engine=engine, consent=consent)

    def _seal(self, written: list[Path], engine: str, consent: Path | None) -> dict[Path, Path]:
        """Labels the files, and says where each is to go."""
        sidecars = label(written, engine=engine, consent=consent, sidecar=sidecar_for(self.scratch_output))
        # The sidecar goes first, so that no frame is ever there without its label.
        return self._moves([*sidecars, *written])

    def _moves(self, files: list[Path]) -> dict[Path, Path]:
        moves = {file: self._final_path(file) for file in files}
        with self._placing():
            self._check_targets(list(moves.values()))  # again, as the work may have taken hours
        return moves

    @contextmanager
    def _placing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FacedoubleError(f"{self._output}: can't be put in place ({error.strerror}); check it") from error

    def _check_targets(self, targets: list[Path]) -> None:
        existing = [target for target in targets if os.path.lexists(target)]
        if not existing:
            return
        # Comparing the files themselves sees through links, and through case where the file system ignores it.
        inputs = {_identity(file) for name in self._inputs for file in files_of(name)}
        for target in existing:
            if target.is_dir():
                raise InputError(f"{target}: is a folder; give -o a file's name")
            if target.exists() and _identity(target) in inputs:
                raise InputError(f"{target}: is an input of this job, and is never overwritten; choose another -o")
        if not self._overwrite:
            raise InputError(f"{existing[0]}: already exists; pass --overwrite, or choose another -o")

    def _claim_scratch(self, cleanup: ExitStack) -> None:
        output = Path(os.path.abspath(self._output))  # noqa: PTH100, as resolving would follow a link
        # One name however the output is spelt, so that two runs meet at one lock, and hashed to stay short.
        key = hashlib.sha256(os.fsencode(FRAME_FIELD.sub("#", output.name).casefold())).hexdigest()[:12]
        scratch = output.parent / f".facedouble-{key}"
        if self._is_folder and output.exists() and not scratch.exists():
            scratch = output / scratch.name  # the folder may be a mount point, or lie where nothing can be written
        _make_folder(scratch, cleanup)
        cleanup.callback(_remove_if_empty, scratch)  # Windows keeps it for as long as its lock is held
        try:
            cleanup.enter_context(FileLock(scratch / "lock", blocking=False, thread_local=False))
        except Timeout as error:
            raise InputError(f"{self._output}: another run is writing it; wait, or choose another -o") from error
        self.scratch_output, self._moves_file = scratch / "work" / output.name, scratch / "moves.json"
        self.keeps_work = self._resumes and self.scratch_output.parent.exists()  # a refusal must not cost earlier work
        cleanup.callback(self._tidy, scratch)

    def _tidy(self, scratch: Path) -> None:
        if not self.keeps_work:
            shutil.rmtree(scratch, ignore_errors=True)

    def _prepare(self) -> None:
        (self.scratch_output if self._is_folder else self.scratch_output.parent).mkdir(parents=True, exist_ok=True)
        probe = sidecar_for(self.scratch_output)  # the longest name that the job may write
        probe.touch()
        probe.unlink()

    def _final_path(self, file: Path) -> Path:
        if self._is_folder:
            return self._output / file.relative_to(self.scratch_output)
        return self._output.parent / file.relative_to(self.scratch_output.parent)

    def _take_back(self) -> None:
        """Undoes a killed run's half-done move, so that a sequence stands whole or not at all."""
        try:
            listed = json.loads(self._moves_file.read_bytes())
        except (FileNotFoundError, ValueError):
            return
        written_at = {self.scratch_output.parent / name: time for name, time in listed.items()}
        moved = [file for file in written_at if not file.exists()]
        for file in moved if len(moved) < len(written_at) else ():
            if (target := self._final_path(file)).exists() and target.stat().st_mtime_ns == written_at[file]:
                target.replace(file)
        self._moves_file.unlink()

    def _move(self, moves: dict[Path, Path], undo: ExitStack) -> None:
        """Take back a move that breaks off, unless it replaces files: half of those would then be lost altogether."""
        replaces = any(os.path.lexists(target) for target in moves.values())
        with self._placing():
            listed = {str(file.relative_to(self.scratch_output.parent)): file.stat().st_mtime_ns for file in moves}
            self._moves_file.write_text(json.dumps(listed))
            for file, target in moves.items():
                _make_folder(target.parent, self._cleanup)
                file.replace(target)
                if not replaces:
                    undo.callback(target.replace, file)
            sidecar = sidecar_for(self._output)
            if sidecar not in moves.values() and not self._is_folder:  # a folder's sidecar may label other files in it
                sidecar.unlink(missing_ok=True)


def deliver_picture(
    output: Path, rgb: np.ndarray, *, engine: str, inputs: Sequence[Path] = (), overwrite: bool = False
) -> None:
    """One labelled PNG or JPEG."""
    with Delivery(output, [output], list(inputs), overwrite) as delivery:
        write_picture(delivery.scratch_output, rgb)
        delivery.publish([delivery.scratch_output], engine=engine)


def publish_together(
    written: Sequence[tuple[Delivery, list[Path]]], *, engine: str, consent: Path | None = None
) -> list[Path]:
    """As `Delivery.publish`, but nothing is moved until all is labelled and every place is still free."""
    return _put_in_place([(delivery, delivery._seal(files, engine, consent)) for delivery, files in written])


def place_together(written: Sequence[tuple[Delivery, list[Path]]]) -> list[Path]:
    """As `publish_together`, for real footage, which must never be labelled as synthetic."""
    return _put_in_place([(delivery, delivery._moves(files)) for delivery, files in written])


def _put_in_place(sealed: list[tuple[Delivery, dict[Path, Path]]]) -> list[Path]:
    check_apart((delivery._output, list(moves.values())) for delivery, moves in sealed)
    with ExitStack() as undo:
        for delivery, moves in sealed:
            delivery._move(moves, undo)
        undo.pop_all()
    return [target for _, moves in sealed for target in moves.values()]


def check_apart(outputs: Iterable[tuple[Path, list[Path]]]) -> None:
    """Refuses outputs, each with its files, of which two would write to one place."""
    taken: set[str] = set()
    for output, files in outputs:
        # Some file systems ignore case.
        own = {os.path.realpath(file).casefold() for file in (output, *files, sidecar_for(output))}
        if own & taken:
            raise InputError(f"{output}: another output of this job goes there too; give each a name of its own")
        taken |= own


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino


def _make_folder(folder: Path, cleanup: ExitStack) -> None:
    """Make it and its parents. At clean-up, those made here are removed if they are empty."""
    if not folder.exists():
        _make_folder(folder.parent, cleanup)
        folder.mkdir(exist_ok=True)
        cleanup.callback(_remove_if_empty, folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
