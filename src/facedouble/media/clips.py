"""Writes a plain clip from arrays, where there is no plate to take after."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

RATE = 25


def write_clip(path: Path, frames: Iterable[np.ndarray], crf: int = 16, rate: float = RATE) -> Path:
    """H.264 from uint8 RGB frames."""
    # With its macroblock tree, x264 gives other bytes from run to run at some sizes.
    options = {"preset": "veryfast", "crf": str(crf), "x264-params": "mbtree=0"}
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("libx264", rate=Fraction(rate).limit_denominator(1001), options=options)
        for number, rgb in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), format="rgb24")
            frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
            if not number:
                stream.cctx.width, stream.cctx.height = frame.width, frame.height
                stream.cctx.colorspace = stream.cctx.color_primaries = stream.cctx.color_trc = 1  # BT.709
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
