"""The kinds of argument that all verbs share."""

import os
from collections.abc import Callable

PathLike = str | os.PathLike[str]
Progress = Callable[[str, int, int], None]  # the stage, frames done, frames in all
