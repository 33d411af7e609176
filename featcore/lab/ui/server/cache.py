"""A cache shared by all visitors, bounded in bytes.

Stages hold on to each other: matches to features, features to photos. `st.cache_data` would pickle
that whole chain into every entry and out again on every rerun. Results are read-only, so this cache
hands out the objects themselves, and counts a buffer once however many entries share it. What
was dear to compute for its size stays longer.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from functools import wraps
from types import MethodType
from typing import Any

import numpy as np

from featcore.images.photo import Photo
from featcore.lab.ui.server import queue

ENTRY_OVERHEAD = 4096
DEAR = 0.1e-6
"""Seconds of work for each byte, from which an entry may stay in the protected half."""


@dataclass
class _Entry:
    key: Hashable
    buffers: dict[int, int]
    seconds: float
    used: float


class Cache:
    def __init__(
        self, max_bytes: Callable[[], int], held_elsewhere: Callable[[], Iterable[int]] = tuple
    ) -> None:
        """`held_elsewhere` names the buffers that would stay in memory anyway."""
        self.max_bytes, self._held_elsewhere = max_bytes, held_elsewhere
        self.bytes = 0
        self._lock = threading.Lock()
        self._results: dict[Hashable, Future[Any]] = {}
        self._entries: dict[Future[Any], _Entry] = {}
        self._holders: Counter[int] = Counter()

    def __call__[**Arguments, Outcome](
        self, function: Callable[Arguments, Outcome]
    ) -> Callable[Arguments, Outcome]:
        """Cache a pure function."""

        @wraps(function)
        def cached(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
            return self.get((function, args, *kwargs.items()), lambda: function(*args, **kwargs))

        return cached

    def get[Outcome](self, key: Hashable, compute: Callable[[], Outcome]) -> Outcome:
        """Visitors who ask for the same thing at once share one call."""
        hash(key)  # digesting a new photo is slow: do it outside the lock
        while True:
            mine: Future[Outcome] = Future()
            with self._lock:
                result: Future[Outcome] = self._results.setdefault(key, mine)
                if entry := self._entries.get(result):
                    entry.used = time.monotonic()
            if result is mine:
                self._fill(key, mine, compute)
            if not result.done():
                with queue.in_turn.stepping_aside():
                    _wait_for(result)
            if not result.cancelled():  # or whoever was computing it has left, so take over
                return result.result()

    def _fill(self, key: Hashable, result: Future[Any], compute: Callable[[], object]) -> None:
        start = time.thread_time()
        try:
            value = compute()
        except BaseException as error:
            with self._lock:
                del self._results[key]
            if isinstance(error, Exception):
                result.set_exception(error)
            else:  # Streamlit stopping this one visitor's run
                result.cancel()
            raise
        result.set_result(value)
        buffers = {id(result): ENTRY_OVERHEAD, **dict(buffers_in((key, value)))}
        entry = _Entry(key, buffers, time.thread_time() - start, time.monotonic())
        with self._lock:
            self._entries[result] = entry
            self.bytes += sum(size for each, size in buffers.items() if each not in self._holders)
            self._holders.update(buffers.keys())
            if self.bytes > self.max_bytes():
                self._trim()

    def _trim(self) -> None:
        free, limit = set(self._held_elsewhere()), self.max_bytes()
        cheap: list[_Entry] = []
        dear: list[_Entry] = []
        shared: dict[int, int] = {}
        room = limit // 2
        for entry in sorted(self._entries.values(), key=lambda each: -each.used):
            shared |= {each: size for each, size in entry.buffers.items() if each in free}
            own = sum(size for each, size in entry.buffers.items() if each not in free)
            is_dear = entry.seconds > DEAR * own and own <= room
            room -= own * is_dear
            (dear if is_dear else cheap).append(entry)
        counted, leaving = self.bytes - sum(shared.values()), dear + cheap
        while counted > limit:
            del self._entries[self._results.pop((entry := leaving.pop()).key)]
            for buffer, size in entry.buffers.items():
                self._holders[buffer] -= 1
                if not self._holders[buffer]:
                    del self._holders[buffer]
                    self.bytes -= size
                    counted -= size * (buffer not in free)


def _wait_for(result: Future[Any]) -> None:
    while not result.done():
        with suppress(TimeoutError, CancelledError):
            result.exception(queue.PATIENCE)
        if not result.done():
            queue.ticket().report(0)


def buffers_in(value: object) -> Iterator[tuple[int, int]]:
    """The identity and size of each large thing that `value` keeps alive."""
    if isinstance(value, np.ndarray):
        owner = value.base if isinstance(value.base, np.ndarray) else value
        yield id(owner), owner.nbytes
    elif isinstance(value, Photo):
        yield from buffers_in([value.pixels, value.grey, value.mask])
    elif isinstance(value, bytes | str):
        yield id(value), len(value)
    elif isinstance(value, tuple | list):
        for item in value:
            yield from buffers_in(item)
    elif isinstance(value, dict):
        yield from buffers_in(list(value.values()))
    elif isinstance(value, MethodType):  # a stage may be a record's method
        yield from buffers_in(value.__self__)
    elif is_dataclass(value):
        yield from buffers_in(vars(value))
