"""glibc's allocator keeps what one thread has freed where no other can use it: hundreds of megabytes at 1080p."""

import ctypes
import platform
import sys

_M_ARENA_MAX = -8
_HAS_GLIBC = sys.platform == "linux" and platform.libc_ver()[0] == "glibc"  # elsewhere it would search the executable


def give_back_memory() -> None:
    if _HAS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)


def share_one_heap() -> None:
    """For a process of our own, before it starts any thread."""
    if _HAS_GLIBC:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
