"""Surviving a fork by another thread, as `multiprocessing` and data loaders make."""

import contextvars
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache, wraps


class _ForkGate:
    """Makes a fork wait for the calls in progress, whose locks the child could never release."""

    def __init__(self) -> None:
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._close, after_in_parent=self._open, after_in_child=self._reset
            )

    def _reset(self) -> None:
        self._changed, self._forks = threading.Condition(), 0
        self._calls: set[int] = set()

    def _close(self) -> None:
        with self._changed:
            self._forks += 1
            self._changed.wait_for(lambda: _is_inside.get() or not self._calls)

    def _open(self) -> None:
        with self._changed:
            self._forks -= 1
            self._changed.notify_all()

    @contextmanager
    def passing(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._forks)
            self._calls.add(threading.get_ident())
        token = _is_inside.set(True)
        try:
            yield
        finally:
            _is_inside.reset(token)
            with self._changed:
                self._calls.discard(threading.get_ident())
                self._changed.notify_all()


_is_inside = contextvars.ContextVar("is_inside", default=False)
_gate = cache(_ForkGate)  # made on first use


def fork_safe[**Arguments, Outcome](
    call: Callable[Arguments, Outcome],
) -> Callable[Arguments, Outcome]:
    """For the library's entry points: another thread may fork at any time."""

    @wraps(call)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
        with nullcontext() if _is_inside.get() else _gate().passing():
            return call(*args, **kwargs)

    return guarded
