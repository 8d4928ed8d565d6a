from pathlib import Path

import av
import numpy as np
import OpenImageIO as oiio
import pytest

VIDEO_SUFFIXES = {".mp4", ".mov", ".avi", ".mkv"}


@pytest.fixture(autouse=True)
def no_user_certificate(monkeypatch):
    monkeypatch.delenv("FACEDOUBLE_CERTIFICATE", raising=False)
    monkeypatch.delenv("FACEDOUBLE_KEY", raising=False)


@pytest.fixture
def make():
    """Writes a small real picture or clip of noise, in the format that its name gives."""
    random = np.random.default_rng(0)

    def write(path: Path, **container_options) -> Path:
        frames = random.integers(0, 256, (4, 48, 64, 3), dtype=np.uint8)
        if path.suffix.lower() not in VIDEO_SUFFIXES:
            assert oiio.ImageBuf(frames[0]).write(str(path))
            return path
        with av.open(path, "w", options=container_options) as container:
            stream = container.add_stream("mpeg4", rate=25, width=64, height=48)
            for frame in frames:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
            container.mux(stream.encode())
        return path

    return write
