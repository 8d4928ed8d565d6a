"""Small files whose headers claim far more than any memory holds."""

import json
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import OpenImageIO as oiio
import pillow_heif
import pytest
from media.footage import make_image, make_video, scene

from facedouble.errors import InputError
from facedouble.media import open_plate

SIDE = 15000  # pixels
SPARE_MEMORY = 1 << 30  # bytes of address space, most of it for the decoders' threads

# Keyframes and portraits are read by `read_picture`, and holdouts by `open_plate`.
READ_UNDER_A_CAP = f"""
import json, resource, sys, OpenImageIO, pillow_heif
from facedouble.errors import InputError
from facedouble.media import open_plate, output_files, read_picture

def as_plate(path):
    plate = open_plate(path)
    output_files(plate, "out.png" if plate.kind == "still" else "out.####.png")
    for _ in plate.frames():
        pass

def outcome(read, path):
    try:
        read(path)
    except InputError as error:
        return str(error)

OpenImageIO.attribute("threads", 1)
OpenImageIO.attribute("exr_threads", 1)
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + {SPARE_MEMORY},) * 2)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
outcomes = {{path: [outcome(read, path) for read in (as_plate, read_picture)] for path in sys.argv[1:]}}
print(json.dumps([outcomes, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) // 1024]))
"""


def patch(path, marker, offset, layout, *values):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, data.index(marker) + offset, *values)
    path.write_bytes(data)


def headers_alone(path, side, channels=3, parts=1):
    specs = [oiio.ImageSpec(side, side, channels, "float") for _ in range(parts)]
    output = oiio.ImageOutput.create(str(path))
    assert output.open(str(path), tuple(specs) if parts > 1 else specs[0])
    output.close()
    os.truncate(path, 32 << 20)  # or the library itself finds the claim absurd


def write_liars(folder):
    png = make_image(folder / "a.png", scene())
    patch(png, b"IHDR", 4, ">II", SIDE, SIDE)
    patch(png, b"IHDR", 17, ">I", zlib.crc32(png.read_bytes()[12:29]))
    patch(make_image(folder / "a.jpg", scene()), b"\xff\xc0\0\x11", 5, ">HH", SIDE, SIDE)
    tiff = make_image(folder / "a.tif", scene())
    for tag in (256, 257):
        patch(tiff, struct.pack("<HHI", tag, 3, 1), 8, "<H", SIDE)
    pillow_heif.encode("RGB", (64, 64), scene(64, 64).tobytes(), folder / "a.heic")
    patch(folder / "a.heic", b"ispe", 8, ">II", SIDE, SIDE)
    headers_alone(folder / "a.exr", SIDE)
    make_image(folder / "window.exr", np.zeros((8, 8, 3), np.float32), window=(0, 0, SIDE, SIDE))
    make_image(folder / "wide_window.exr", np.zeros((8, 8, 99), np.float32), window=(0, 0, 8000, 8000))
    headers_alone(folder / "channels.exr", 4000, channels=99)
    headers_alone(folder / "parts.exr", 4000, parts=30)
    patch(make_video(folder / "size.avi", "ffv1"), b"strf", 12, "<II", SIDE, SIDE)
    patch(make_video(folder / "frames.avi", "mpeg4"), b"strh", 40, "<I", 10**9)
    patch(make_video(folder / "frames.mp4"), b"stts", 12, ">I", 2 * 10**9)
    patch(make_video(folder / "frames.mkv"), b"\x44\x89\x88", 3, ">d", 1e11)
    for number in (1, 10**15):
        make_image(folder / "sequence" / f"a.{number}.png", scene())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")
def test_what_a_header_claims_costs_no_memory(tmp_path):
    write_liars(tmp_path)
    command = [sys.executable, "-c", READ_UNDER_A_CAP, *(path.name for path in tmp_path.iterdir())]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    outcomes, megabytes = json.loads(run.stdout)

    assert megabytes < 200
    for name in ("a.png", "a.jpg", "a.tif", "a.heic", "a.exr", "window.exr"):
        assert all("limit of 134 megapixels" in message for message in outcomes[name]), outcomes[name]
    for name in ("channels.exr", "parts.exr", "wide_window.exr"):
        assert all("limit of 4 GB" in message for message in outcomes[name]), outcomes[name]
    assert outcomes["size.avi"][0].startswith("size.avi: ")
    for name in ("frames.avi", "frames.mkv"):
        assert "cut short" in outcomes[name][0]
    assert "missing at frame 2" in outcomes["sequence"][0]


def test_a_frame_number_that_fits_no_array_is_refused(tmp_path):
    make_image(tmp_path / f"a.{10**20}.png", scene())
    with pytest.raises(InputError, match="over 18 digits"):
        open_plate(tmp_path)
