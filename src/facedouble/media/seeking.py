"""What one whole reading of a video leaves behind, so that later readings can start in the middle.

Many files have no index, or a wrong one. So each frame reached by a seek is checked against the whole reading.
"""

import bisect
import zlib
from array import array
from dataclasses import dataclass, field

import numpy as np

from facedouble.media.planar import VideoFrame

_CHECKED_LINES = 32  # every so manyth


@dataclass
class SeekIndex:
    stamps: "array[int]" = field(default_factory=lambda: array("q"))
    checks: "array[int]" = field(default_factory=lambda: array("I"))
    entries: "array[int]" = field(default_factory=lambda: array("q"))  # the frames at which decoding can begin
    damaged: bool = False  # whether the reading ended at a break

    def add(self, frame: VideoFrame) -> None:
        self.stamps.append(frame.pts)
        self.checks.append(_check(frame))
        if frame.picture.key_frame:
            self.entries.append(frame.number)

    def entry_before(self, number: int) -> int:
        after = bisect.bisect(self.entries, number)
        return self.entries[after - 1] if after else 0

    def knows(self, frame: VideoFrame) -> bool:
        number = frame.number
        return number < len(self.stamps) and (self.stamps[number], self.checks[number]) == (frame.pts, _check(frame))


def _check(frame: VideoFrame) -> int:
    plane = frame.picture.planes[0]
    lines = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)
    return zlib.crc32(lines[::_CHECKED_LINES, : plane.width].tobytes())
