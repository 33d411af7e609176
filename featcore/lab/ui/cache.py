"""A cache shared by all visitors, bounded in bytes.

Stages hold on to each other: matches to features, features to photos. `st.cache_data` would pickle
that whole chain into every entry and out again on every rerun. Results are read-only, so this cache
hands out the objects themselves, and counts a buffer once however many entries share it.
"""

import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError, Future
from dataclasses import is_dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from featcore.images.photo import Photo
from featcore.lab.ui import queue

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

ENTRY_OVERHEAD = 4096


class Cache:
    def __init__(self, max_bytes: Callable[[], int]) -> None:
        self.max_bytes = max_bytes
        self.bytes = 0
        self._lock = threading.Lock()
        self._results: OrderedDict[Hashable, Future[Any]] = OrderedDict()
        self._buffers_of: dict[Hashable, dict[int, int]] = {}
        self._holders: Counter[int] = Counter()

    def __call__(self, function: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
        """Cache a pure function. Visitors who ask for the same thing at once share one call."""

        @wraps(function)
        def cached(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
            key = (function, args, tuple(kwargs.items()))
            hash(key)  # digesting a new photo is slow: do it outside the lock
            while True:
                mine: Future[Outcome] = Future()
                with self._lock:
                    result: Future[Outcome] = self._results.setdefault(key, mine)
                    self._results.move_to_end(key)
                if result is mine:
                    self._fill(key, mine, lambda: function(*args, **kwargs))
                try:
                    return result.result(queue.PATIENCE)
                except TimeoutError:
                    queue.ticket().report(0)
                except CancelledError:
                    continue  # whoever was computing it has left, so take over

        return cached

    def _fill(self, key: Hashable, result: Future[Any], compute: Callable[[], object]) -> None:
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
        with self._lock:
            self._buffers_of[key] = buffers
            self.bytes += sum(size for each, size in buffers.items() if each not in self._holders)
            self._holders.update(buffers.keys())
            while self.bytes > self.max_bytes():
                self._evict(next(each for each in self._results if each in self._buffers_of))

    def _evict(self, key: Hashable) -> None:
        del self._results[key]
        for buffer, size in self._buffers_of.pop(key).items():
            self._holders[buffer] -= 1
            if not self._holders[buffer]:
                del self._holders[buffer]
                self.bytes -= size


def buffers_in(value: object) -> Iterator[tuple[int, int]]:
    """The identity and size of each large thing that `value` keeps alive."""
    if isinstance(value, np.ndarray):
        owner = value.base if isinstance(value.base, np.ndarray) else value
        yield id(owner), owner.nbytes
    elif isinstance(value, Photo):
        yield from buffers_in([value.pixels, value.grey])
    elif isinstance(value, bytes | str):
        yield id(value), len(value)
    elif isinstance(value, tuple | list):
        for item in value:
            yield from buffers_in(item)
    elif isinstance(value, dict):
        yield from buffers_in(list(value.values()))
    elif is_dataclass(value):
        yield from buffers_in(vars(value))
