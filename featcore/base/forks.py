"""Surviving a fork by another thread, as `multiprocessing` and data loaders make.

A fork waits for the calls in progress, since the child could never release their locks.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import ContextVar
from functools import cache, wraps

_gate = threading.Lock()
_calls: set[Future[None]] = set()
_is_inside = ContextVar("is_inside", default=False)


def fork_safe[**P, Outcome](call: Callable[P, Outcome]) -> Callable[P, Outcome]:
    """For the library's entry points: another thread may fork at any time."""

    @wraps(call)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> Outcome:
        if _is_inside.get():
            return call(*args, **kwargs)
        ended: Future[None] = Future()
        with _gate:
            _register()
            _calls.add(ended)
        try:
            with _is_inside.set(True):
                return call(*args, **kwargs)
        finally:
            ended.set_result(None)
            _calls.discard(ended)

    return guarded


def _close() -> None:
    if not _is_inside.get():  # a user's function that forks cannot wait for its own call
        _gate.acquire()
        wait(_calls.copy())


def _open() -> None:
    if not _is_inside.get():
        _gate.release()


@cache
def _register() -> None:
    """On first use, so that the wait comes before the hooks by which libraries take their locks."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_close, after_in_parent=_open, after_in_child=_open)
