"""Sharing work between the processor's cores, safely in someone else's process."""

# joblib needs these two, which cannot be imported once the main thread has ended.
import concurrent.futures.process
import concurrent.futures.thread
import contextvars
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future

import cv2
from threadpoolctl import ThreadpoolController

# OpenCV's count respects a container's CPU quota. Past eight, memory grows and speed does not.
CORES = min(cv2.getNumberOfCPUs(), 8)


def parallel_map[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterable[Item]
) -> list[Outcome]:
    """`map`, with a thread for each item. NumPy, OpenCV and Pillow release the GIL.

    Plain threads, since an executor refuses work once the main thread has ended.
    """

    def settle(future: Future[Outcome], item: Item) -> None:
        try:
            future.set_result(work(item))
        except BaseException as error:
            future.set_exception(error)

    first, *others = items
    futures: list[Future[Outcome]] = [Future() for _ in others]
    for job in zip(futures, others, strict=True):
        threading.Thread(target=contextvars.copy_context().run, args=(settle, *job)).start()
    try:
        return [work(first), *(future.result() for future in futures)]
    finally:
        concurrent.futures.wait(futures)


class _BlasLimit:
    """The limit is process-wide, so the first caller sets it and the last restores it."""

    def __init__(self) -> None:
        self._lock, self._callers = threading.Lock(), 0
        # Now, because its search of the libraries can deadlock with another thread's import.
        self._pools = ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limit = self._pools.limit(limits=1, user_api="blas")
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._limit.restore_original_limits()


single_threaded_blas = _BlasLimit()
"""Keeps products on the thread that asks. BLAS's own spin on afterwards, and slow what follows."""
