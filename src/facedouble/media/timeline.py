"""The plate's timestamps, carried round an encoder.

Encoders get frames numbered 0, 1, 2 at the nominal rate, the only clock that all of them take.
"""

from fractions import Fraction

import av


class Timeline:
    def __init__(self, time_base: Fraction) -> None:
        self._time_base = time_base
        self._stamps: dict[int, tuple[int, int]] = {}  # pts and duration, of frames whose packets are yet to come
        self._decode_stamps: dict[int, int] = {}
        self._first: tuple[int, int] | None = None

    def record(self, index: int, pts: int, duration: int) -> None:
        self._first = self._first or (pts, duration)
        self._stamps[index] = pts, duration
        self._decode_stamps[index] = pts

    def restore(self, packet: av.Packet) -> None:
        assert self._first and packet.pts is not None and packet.dts is not None
        start, duration = self._first
        # An encoder that reorders frames starts decoding before the first is shown.
        dts = start + packet.dts * duration if packet.dts < 0 else self._decode_stamps.pop(packet.dts)
        packet.time_base, packet.dts = self._time_base, dts
        packet.pts, packet.duration = self._stamps.pop(packet.pts)
