"""How the pipeline's stages are run. The library, a benchmark and the app differ only in this."""

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

type Cache = Callable[..., tuple[Any, float]]
"""Stands for `timed`, and may answer from memory."""

on_checkpoint: ContextVar[Callable[[], None] | None] = ContextVar("on_checkpoint", default=None)
_idle = ContextVar("idle", default=0.0)
_exclusive = threading.RLock()


def timed(stage: Callable[..., Any], /, *args: Any, **kwargs: Any) -> tuple[Any, float]:
    """A stage's result, and the seconds that it took, without those in which it waited."""
    checkpoint()
    start = _busy_clock()
    return stage(*args, **kwargs), _busy_clock() - start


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
    """For a network, which fills the cores and the memory, and for code that is not ours."""
    with idling():
        _exclusive.acquire()
    try:
        yield
    finally:
        _exclusive.release()


def _busy_clock() -> float:
    return time.perf_counter() - _idle.get()


@dataclass
class Runner:
    """Runs stages through a cache, and adds up what they took when first computed.

    A stage is a pure function of hashable arguments.
    """

    cache: Cache = timed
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
        outcome: Outcome
        outcome, seconds = self.cache(stage, *args, **kwargs)
        self.seconds += seconds
        return outcome


class Memo(dict[Hashable, tuple[Any, float]]):
    """A cache that forgets nothing, and can be sent to another process."""

    def __call__(self, stage: Callable[..., Any], /, *args: Any) -> tuple[Any, float]:
        if (stage, args) not in self:
            self[stage, args] = timed(stage, *args)
        return self[stage, args]
