"""Video face replacement that keeps the performance and the light, and labels its output as synthetic.

>>> report = facedouble.swap("shot.mov", face="her.jpg", output="out.mov")  # doctest: +SKIP
"""

import importlib
from typing import TYPE_CHECKING, Any

from facedouble.errors import FacedoubleError, InputError, ModelError, RefusedError

if TYPE_CHECKING:
    from facedouble.api import demo, faces, hide, keyframes, models, swap, verify
    from facedouble.datasets.api import pairs
    from facedouble.jobs.previewing.preview import open_preview
    from facedouble.jobs.previewing.proxy import write_proxy
    from facedouble.metrics.api import bench_build, bench_run, evaluate
    from facedouble.training.api import train

__all__ = [
    "FacedoubleError",
    "InputError",
    "ModelError",
    "RefusedError",
    "bench_build",
    "bench_run",
    "demo",
    "evaluate",
    "faces",
    "hide",
    "keyframes",
    "models",
    "open_preview",
    "pairs",
    "swap",
    "train",
    "verify",
    "write_proxy",
]


_HOMES = {"bench_build": "metrics.api", "bench_run": "metrics.api", "evaluate": "metrics.api"}
_HOMES |= {"pairs": "datasets.api", "train": "training.api"}
_HOMES |= {"open_preview": "jobs.previewing.preview", "write_proxy": "jobs.previewing.proxy"}


def __getattr__(name: str) -> Any:
    """The verbs load on first use, so that `--help` need not wait for NumPy and Numba."""
    if name in __all__:
        return getattr(importlib.import_module(f"facedouble.{_HOMES.get(name, 'api')}"), name)
    raise AttributeError(f"module 'facedouble' has no attribute {name!r}")
