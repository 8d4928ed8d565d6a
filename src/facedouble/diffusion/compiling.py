"""`torch.compile` for a user's run, which must not fail for want of a compiler."""

import functools
import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import torch

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("facedouble")


def compiled(function: Callable[P, T]) -> Callable[P, T]:
    """After one failure it runs as it is, so it must leave its arguments alone. A fault of its own is raised then."""
    fast, failed = functools.cache(lambda: torch.compile(function, fullgraph=True)), False

    def run(*args: P.args, **options: P.kwargs) -> T:
        nonlocal failed
        if not failed:
            try:
                return fast()(*args, **options)
            except Exception as error:  # Dynamo, Inductor, Triton and the C compiler each raise their own
                log.warning("Going on without compiling (%s)", type(error).__name__)
                failed = True
        return function(*args, **options)

    return run
