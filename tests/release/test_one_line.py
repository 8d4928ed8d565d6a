"""Only a process of its own shows what the libraries print as the interpreter ends."""

import subprocess
import sys

import numpy as np

from scenes import save


def test_bad_input_gets_one_line_even_after_a_picture_was_opened(tmp_path):
    plate = save(tmp_path / "plate.png", np.zeros((8, 8, 3), np.uint8))
    command = [sys.executable, "-m", "facedouble", "swap", plate, "--face", "absent.jpg"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (run.returncode, run.stderr) == (2, "absent.jpg: no such file. Check the name.\n")
