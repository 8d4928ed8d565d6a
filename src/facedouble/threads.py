"""Holds the libraries' own thread pools back during a job."""

import contextlib
from collections.abc import Iterator

import cv2
from threadpoolctl import threadpool_limits


@contextlib.contextmanager
def one_thread_a_stage() -> Iterator[None]:
    """The stages already keep the cores busy, and the libraries' own pools would only spin beside them."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        cv2.setNumThreads(threads)
