from livingswap import makings

makings.skip_without_diffusion()
# ruff: noqa: E402

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ABSENT = ["av", "cv2", "numba", "ai_edge_litert", "onnx", "onnxruntime", "c2pa", "OpenImageIO", "skimage", "scipy"]
# A module that is None can't be imported, and the libraries that look for it find it absent.
BARE = f"import runpy, sys; sys.modules.update(dict.fromkeys({ABSENT})); sys.path.insert(0, 'benchmarks')\n"


def on_pytorch_alone(program, *arguments):
    return subprocess.check_output([sys.executable, "-c", BARE + program, *arguments], cwd=ROOT, encoding="utf-8")


def test_the_script_and_its_tests_import_only_the_pytorch_side():
    program = "import gpu; runpy.run_path('tests/gpu/test_fused.py'); print(*sys.modules)"
    ours = set(re.findall(r"\bfacedouble\.(\w+)", on_pytorch_alone(program)))
    assert ours == {"diffusion", "engines", "errors", "hashing", "training", "weights"}


@pytest.mark.slow
def test_the_script_runs_at_a_toy_size():
    printed = on_pytorch_alone("runpy.run_path('benchmarks/gpu.py', run_name='__main__')", "--toy")
    assert " passed" in printed and "5 frames at 32², 4 steps" in printed
    errors = [float(error) for error in re.findall(r"\| (\de[-+]\d+) \|", printed)]
    assert len(errors) == 7 and max(errors) < (1e-3 if "float32" in printed else 0.1)
