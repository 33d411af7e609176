"""Telling glibc's allocator what SIFT needs. Elsewhere, nothing changes."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def reuse_freed_memory() -> None:
    """Keep a freed pyramid for the next photo. Fetching it anew is a third of SIFT's time."""
    if _glibc:
        _glibc.mallopt(_MMAP_THRESHOLD, 32 * 2**20)
        _glibc.mallopt(_TRIM_THRESHOLD, 300 * 2**20)


def use_one_heap() -> None:
    """One heap for all threads, or each would keep freed pyramids of its own."""
    if _glibc:
        _glibc.mallopt(_ARENA_MAX, 1)


def return_large_blocks() -> None:
    """For a busy server: results that stay would pin the gaps between a large photo's levels."""
    if _glibc:
        _glibc.mallopt(_MMAP_THRESHOLD, 3 * 2**20)


def release_freed_memory() -> None:
    """Before something large that could not reuse it."""
    if _glibc:
        _glibc.malloc_trim(0)
