"""The system really refuses the writes, by a limit on a file's size, as tests may not mount a small disk."""

import subprocess
import sys

import pytest

from facedouble.media.image_files import WRITABLE

SAVE_WITH_NO_ROOM = """
import errno, resource, sys
from pathlib import Path
import numpy as np
from facedouble.media.image_files import new_image, save_image

image = new_image(np.random.default_rng(0).integers(256, size=(120, 160, 3), dtype=np.uint8))
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
for suffix in sys.argv[1:]:
    try:
        save_image(Path("a" + suffix), image)
    except OSError as error:
        print(suffix, errno.errorcode[error.errno])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_picture_that_does_not_fit_is_an_error_and_leaves_no_file(tmp_path):
    command = [sys.executable, "-B", "-c", SAVE_WITH_NO_ROOM, *WRITABLE]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (run.stdout.splitlines(), run.stderr) == ([f"{suffix} EFBIG" for suffix in WRITABLE], "")
    assert not any(tmp_path.iterdir())
