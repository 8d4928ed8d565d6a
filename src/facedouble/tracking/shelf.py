"""Per-frame records that are kept out of memory. A mesh is 6 kB, which is 300 MB a face in half an hour."""

import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from facedouble.errors import FacedoubleError

CHUNK = 1024  # records that are worked on at a time
_IN_MEMORY = 8 << 20  # bytes


class Shelf:
    """A file with no name, so that it goes with the process however that ends."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, records: np.ndarray) -> int:
        """Returns where they start."""
        with self._lock:
            try:
                start = self._file.seek(0, 2)
                self._file.write(records.tobytes())
                self._file.flush()
            except OSError as error:
                raise FacedoubleError(
                    f"{tempfile.gettempdir()}: the tracks can't be kept there ({error.strerror}). "
                    "Free some space, or set TMPDIR to another folder."
                ) from error
        return start

    def get(self, starts: Iterable[int], size: int) -> bytearray:
        found = bytearray()
        with self._lock:
            for start in starts:
                self._file.seek(start)
                found += self._file.read(size)
        return found


class Rows:
    """Records on a shelf, indexed like an array. `np.asarray` brings all of them into memory."""

    def __init__(self, shelf: Shelf, dtype: np.dtype, starts: Iterable[int] = ()) -> None:
        self._shelf, self._dtype, self._starts = shelf, dtype, array("q", starts)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: int | np.integer | slice) -> Any:
        starts = self._starts[index] if isinstance(index, slice) else [self._starts[index]]
        records = np.frombuffer(self._shelf.get(starts, self._dtype.itemsize), self._dtype)
        return records if isinstance(index, slice) else records[0]

    def __iter__(self) -> Iterator[Any]:
        return (record for chunk in chunks(len(self)) for record in self[chunk])

    def __array__(self, dtype: None = None, copy: None = None) -> np.ndarray:
        return self[:]

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self[:],)

    def __add__(self, more: "Rows") -> "Rows":
        """Both lie on one shelf."""
        return Rows(self._shelf, self._dtype, self._starts + more._starts)

    def like(self, records: Any = ()) -> "Rows":
        """Other records of this kind, on this shelf."""
        rows = Rows(self._shelf, self._dtype)
        rows.extend(records)
        return rows

    def view(self, part: slice) -> "Rows":
        return Rows(self._shelf, self._dtype, self._starts[part])

    def extend(self, records: Any) -> None:
        if len(records):
            start, size = self._shelf.put(np.asarray(records, self._dtype.base)), self._dtype.itemsize
            self._starts.extend(range(start, start + len(records) * size, size))

    def pop(self) -> None:
        self._starts.pop()


def chunks(count: int) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, count, CHUNK)]
