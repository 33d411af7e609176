"""Sharing work between the processor's cores."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import cv2
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# OpenCV's count respects a container's CPU quota. Past eight, memory grows and speed does not.
CORES = min(cv2.getNumberOfCPUs(), 8)

_blas_limit_lock = threading.Lock()


def parallel_map(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """`map`, with a thread for each item. NumPy, OpenCV and Pillow release the GIL."""
    first, *others = items
    with ThreadPoolExecutor(max(len(others), 1)) as pool:
        running = [pool.submit(work, item) for item in others]
        return [work(first), *(job.result() for job in running)]


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep matrix products on the thread that asks for them.

    BLAS's own threads spin long after a product, which slows whatever runs next. The limit is
    process-wide, so callers take turns: overlapping ones would restore each other's value.
    """
    with _blas_limit_lock, _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()
