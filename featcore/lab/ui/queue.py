"""Costly work takes turns, so that a crowd cannot exhaust the cores or the memory."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import ParamSpec, TypeVar

from featcore.base.threads import CORES

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

PATIENCE = 0.4  # seconds between reports to someone who waits
PRIVATE_DELAY = 300  # work on samples serves the whole class, so it goes ahead of private work


@dataclass
class Ticket:
    """One run of a page. It keeps its place through all its stages, so runs finish in order."""

    place: float
    report: Callable[[int], None] = lambda ahead: None
    """Told how many are ahead. It may raise, if the visitor has moved on."""

    def go_to_back(self) -> None:
        self.place = time.monotonic() + PRIVATE_DELAY


_ticket: ContextVar[Ticket | None] = ContextVar("ticket", default=None)


def ticket() -> Ticket:
    return _ticket.get() or Ticket(time.monotonic())


@contextmanager
def holding(held: Ticket) -> Iterator[None]:
    token = _ticket.set(held)
    try:
        yield
    finally:
        _ticket.reset(token)


class Queue:
    """Work that has its turn must not wait for other work: that could be waiting for a turn."""

    def __init__(self, at_once: int) -> None:
        self._free = at_once
        self._waiting: list[Ticket] = []
        self._changed = threading.Condition()

    def __call__(self, work: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
        @wraps(work)
        def in_turn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
            self._wait(ticket())
            try:
                return work(*args, **kwargs)
            finally:
                with self._changed:
                    self._free += 1
                    self._changed.notify_all()

        return in_turn

    def _wait(self, mine: Ticket) -> None:
        def ahead() -> int:
            return sum(other.place < mine.place for other in self._waiting)

        with self._changed:
            self._waiting.append(mine)
        try:
            while True:
                with self._changed:
                    if self._changed.wait_for(lambda: ahead() < self._free, PATIENCE):
                        self._free -= 1
                        return
                    count = ahead() + 1
                mine.report(count)
        finally:
            with self._changed:
                self._waiting.remove(mine)
                self._changed.notify_all()


# Each piece of work keeps about two cores busy by itself.
in_turn = Queue(max(CORES // 2, 1))
