"""Follows an MPEG transport stream's packets, as `framing` does other containers."""

import numpy as np

from facedouble.media.framing import WHOLE, Bytes, Walk

_SYNC, _LENGTH = 0x47, 188
_STRIDES = (188, 192, 204)  # plain, Blu-ray and AVCHD, and with error correction
_AT_A_TIME = 4096  # packets
_PROBED = 5  # packets in a row that show where they begin


class Transport:
    def __init__(self, file: Bytes) -> None:
        self._file = file
        opening = file.read(0, _AT_A_TIME * _LENGTH)
        grids = ((start, stride) for start in range(len(opening)) for stride in _STRIDES)
        self._start, self._stride = next(
            (grid for grid in grids if set(opening[grid[0] :: grid[1]][:_PROBED]) == {_SYNC}), (0, _LENGTH)
        )

    @property
    def ends_between_packets(self) -> bool:
        """As it does when a recorder stops, which may be within a picture."""
        last = self._start + (self._file.size - self._start - _LENGTH) // self._stride * self._stride
        return self._ends_at(last + self._stride, padded=False) and self._file.number(last, 1) == _SYNC

    def walk(self, pid: int) -> Walk:
        """Yields where each of that track's pictures begins."""
        at, counter, after_tables = self._start, None, False
        while len(heads := self._heads(at)):
            pids = (heads[:, 1] & 0x1F).astype(int) << 8 | heads[:, 2]
            rows = np.flatnonzero((pids == 0) | ((pids == pid) & (heads[:, 3] & 0x10 > 0)))
            for row, (_, flags, _, control, adapted, signals) in zip(rows.tolist(), heads[rows].tolist(), strict=True):
                if not pids[row]:
                    after_tables = True
                    continue
                has_error, begins, count = flags & 0x80, flags & 0x40, control & 0xF
                # Pieces that were joined, as a stream's segments are, each begin with the tables and count afresh.
                starts_afresh = (control & 0x20 and adapted and signals & 0x80) or (
                    after_tables and begins and count < 2
                )
                if has_error or not (counter is None or (count - counter) % 16 < 2 or starts_afresh):
                    return
                counter, after_tables = count, False
                if begins:
                    yield at + row * self._stride
            at += len(heads) * self._stride
        if self._ends_at(at, padded=True):
            yield WHOLE

    def _heads(self, at: int) -> np.ndarray:
        """n × 6 bytes: the first of the whole packets from here, as long as they keep in step."""
        data = np.frombuffer(self._file.read(at, _AT_A_TIME * self._stride), np.uint8)
        heads = data[np.arange(0, len(data) - _LENGTH + 1, self._stride)[:, None] + np.arange(6)]
        return heads[: np.argmin(np.append(heads[:, 0] == _SYNC, False))]

    def _ends_at(self, at: int, padded: bool) -> bool:
        """`at` is where the next sync byte would be, which 192-byte packets have after a timestamp."""
        end = at - 4 if self._stride == 192 else at
        return self._file.ends_at(end) if padded else end == self._file.size
