"""Telling glibc's allocator what SIFT needs. Elsewhere, nothing changes."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8


def reuse_freed_memory() -> None:
    """Keep a freed pyramid for the next photo. Fetching it anew is a third of SIFT's time."""
    _set(_MMAP_THRESHOLD, 32 * 2**20)
    _set(_TRIM_THRESHOLD, 300 * 2**20)


def share_between_threads() -> None:
    """One heap for all threads, or each would keep freed pyramids of its own."""
    _set(_ARENA_MAX, 1)


def _set(option: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(option, value)
