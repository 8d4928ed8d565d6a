"""Video face replacement that keeps the performance and the light, and labels its output as synthetic.

>>> report = facedouble.swap("shot.mov", face="her.jpg", output="out.mov")  # doctest: +SKIP
"""

import importlib
from typing import TYPE_CHECKING, Any

from facedouble.errors import FacedoubleError, InputError, ModelError, RefusedError

if TYPE_CHECKING:
    from facedouble.api import demo, faces, hide, keyframes, models, swap, verify

__all__ = [
    "FacedoubleError",
    "InputError",
    "ModelError",
    "RefusedError",
    "demo",
    "faces",
    "hide",
    "keyframes",
    "models",
    "swap",
    "verify",
]


_HOMES = {"bench_build": "metrics.api", "bench_run": "metrics.api", "evaluate": "metrics.api"}
_HOMES |= {"pairs": "datasets.api", "train": "training.api"}


def __getattr__(name: str) -> Any:
    """The verbs load on first use, so that `--help` need not wait for NumPy and Numba."""
    if name in __all__ or name in _HOMES:
        return getattr(importlib.import_module(f"facedouble.{_HOMES.get(name, 'api')}"), name)
    raise AttributeError(f"module 'facedouble' has no attribute {name!r}")
