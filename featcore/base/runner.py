"""How the pipeline's stages are run. The library, a benchmark and the app differ only in this."""

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

type Timed = tuple[Any, float]
"""A stage's result, and the seconds that it took."""
type Cache = Callable[[Hashable, Callable[[], Timed]], Timed]
"""Given a key and the way to compute its value. It may answer from memory."""

on_checkpoint: ContextVar[Callable[[], None] | None] = ContextVar("on_checkpoint", default=None)
_idle = ContextVar("idle", default=0.0)
_outermost = threading.Lock()
_exclusive = ContextVar("exclusive", default=_outermost)


def checkpoint() -> None:
    """Marks a place where long work can wait for others, or be given up."""
    if hook := on_checkpoint.get():
        hook()


@contextmanager
def idling() -> Iterator[None]:
    """Around a wait for other threads' work, which is no cost of this thread's stage."""
    start = time.perf_counter()
    try:
        yield
    finally:
        _idle.set(_idle.get() + time.perf_counter() - start)


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """For a network, which fills the cores and the memory, and for code that is not ours.

    That code may call featcore in its turn, whose threads then queue among themselves.
    """
    with idling():
        (lock := _exclusive.get()).acquire()
    try:
        with _exclusive.set(threading.Lock()):
            yield
    finally:
        lock.release()


def is_nested() -> bool:
    """Whether this call comes from within `one_at_a_time`."""
    return _exclusive.get() is not _outermost


def _busy_clock() -> float:
    return time.perf_counter() - _idle.get()


@dataclass
class Runner:
    """Runs stages through a cache, and adds up what they took when first computed.

    A stage is a pure function of its positional arguments. Those by keyword only help it on its
    way, as a runner for stages of its own does.
    """

    cache: Cache = lambda _, compute: compute()
    parallel: bool = False
    """Whether stages may run on other threads."""
    max_numbers: float = math.inf
    """In one photo's descriptors, where a server is shared."""
    pools: bool = False
    """Whether a detector should do more than is asked, because other requests are likely."""
    seconds: float = 0.0

    def __call__[**Arguments, Outcome](
        self,
        stage: Callable[Arguments, Outcome],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Outcome:
        def timed() -> Timed:
            checkpoint()
            start = _busy_clock()
            return stage(*args, **kwargs), _busy_clock() - start

        outcome: Outcome
        outcome, seconds = self.cache((stage, args), timed)
        self.seconds += seconds
        return outcome


class Memo(dict[Hashable, Timed]):
    """A cache that forgets nothing, and can be sent to another process."""

    def __call__(self, key: Hashable, compute: Callable[[], Timed]) -> Timed:
        try:
            is_known = key in self
        except TypeError:  # a caller's arrays, which could change
            return compute()
        return self[key] if is_known else self.setdefault(key, compute())
