"""Telling glibc's allocator what SIFT needs. Elsewhere, nothing changes."""

import ctypes
import mmap
import platform
from pathlib import Path

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def reuse_freed_memory(up_to_megabytes: int = 32) -> None:
    """Keep a freed pyramid's levels for the next photo. Fetching them is a third of SIFT's time."""
    if _glibc:
        _glibc.mallopt(_MMAP_THRESHOLD, up_to_megabytes * 2**20)
        _glibc.mallopt(_TRIM_THRESHOLD, 300 * 2**20)
        _glibc.mallopt(_ARENA_MAX, 1)  # or each thread would keep pyramids of its own


def resident_bytes() -> int:
    """The memory that this process holds now, freed or not. 0 where the allocator is another."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE if _glibc else 0


def release_freed_memory() -> None:
    """Before something large that could not reuse it."""
    if _glibc:
        _glibc.malloc_trim(0)
