"""Costly work takes turns, so that a crowd cannot exhaust the cores or the memory.

A run of a page gets its turn at its first costly stage, and keeps it to the end. Runs wait in
lanes, each first come, first served, so a place never grows. The lanes alternate, so a crowd in one
holds up no other. Whoever must wait for someone else's work gives up the turn meanwhile: `Cache`
waits through `stepping_aside`, and so no turn can wait on work that is waiting for a turn.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Literal

from featcore.base.runner import idling, on_checkpoint
from featcore.lab.ui.server import memory

type Lane = Literal["taps", "samples", "uploads", "long"]

PATIENCE = 0.4  # seconds between reports to someone who waits
SLICE = 0.2  # seconds of work, after which a waiting lane may have the turn
LONG = 4.0  # seconds of work, after which a run counts as long


@dataclass(eq=False)
class Ticket:
    """One run of a page."""

    lane: Lane = "taps"
    place: float = field(default_factory=time.monotonic)
    report: Callable[[int], None] = lambda ahead: None
    """Told its number in the lane, or 0 once it has begun."""
    check: Callable[[], object] = lambda: None
    """Raises if the visitor has left or moved on."""
    is_heavy: bool = False
    """Whether it needs the memory of two turns."""
    worked: float = 0.0
    """Seconds in turns that have ended."""
    thread: int = field(default_factory=threading.get_ident)


_ticket: ContextVar[Ticket | None] = ContextVar("ticket", default=None)


def ticket() -> Ticket:
    return _ticket.get() or Ticket()


class Queue:
    def __init__(self, turns: Callable[[], int]) -> None:
        self._turns = turns
        self._waiting: list[Ticket] = []
        self._working: dict[Ticket, float] = {}
        """Since when."""
        self._served: dict[Lane, float] = {}
        """When each lane last got a turn."""
        self._changed = threading.Condition()

    def __call__[**Arguments, Outcome](
        self, work: Callable[Arguments, Outcome]
    ) -> Callable[Arguments, Outcome]:
        @wraps(work)
        def in_turn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
            if (mine := _ticket.get()) is None:
                with self.holding(Ticket()):
                    return in_turn(*args, **kwargs)
            self._go_on(mine)
            return work(*args, **kwargs)

        return in_turn

    @contextmanager
    def holding(self, mine: Ticket) -> Iterator[None]:
        try:
            with _ticket.set(mine), on_checkpoint.set(lambda: self._go_on(mine)):
                yield
        finally:
            self._release(mine)

    @contextmanager
    def stepping_aside(self) -> Iterator[None]:
        """For a wait on others' work. A turn is taken up again afterwards, in the same place."""
        had_turn = self._release(mine := ticket())
        with idling():
            yield
        if had_turn:
            self._wait(mine)

    @contextmanager
    def changed_to(self, lane: Lane | None = None, is_heavy: bool = False) -> Iterator[None]:
        """For a part of a run that belongs in another lane, or needs more memory."""
        mine = ticket()
        before = mine.lane, mine.is_heavy
        after = lane or mine.lane, is_heavy or mine.is_heavy
        self._release(mine)
        mine.lane, mine.is_heavy = after
        try:
            yield
        finally:
            with self._changed:
                mine.lane, mine.is_heavy = before
                self._changed.notify_all()

    def _go_on(self, mine: Ticket) -> None:
        if mine.thread != threading.get_ident():  # a helper thread works in its starter's turn
            return
        mine.check()
        with self._changed:
            spent = time.monotonic() - self._working.get(mine, float("inf"))
            if mine.worked + spent > LONG:
                mine.lane = "long"
            if any(spent > _slice(mine, rival) for rival in self._waiting):
                self._release(mine)
                mine.place = time.monotonic() if mine.lane == "long" else mine.place
        if mine not in self._working:
            self._wait(mine)

    def _release(self, mine: Ticket) -> bool:
        with self._changed:
            if mine not in self._working:
                return False
            mine.worked += time.monotonic() - self._working.pop(mine)
            self._changed.notify_all()
            return True

    def _wait(self, mine: Ticket) -> None:
        with self._changed:
            self._waiting.append(mine)
        try:
            with idling():
                while not self._take(mine):
                    mine.report(0 if mine.worked else self._number(mine))
        finally:
            with self._changed:
                if mine in self._waiting:
                    self._waiting.remove(mine)
                self._changed.notify_all()

    def _take(self, mine: Ticket) -> bool:
        def is_next() -> bool:
            first = min(
                self._waiting, key=lambda each: (self._served.get(each.lane, 0), each.place)
            )
            needed = sum(1 + each.is_heavy for each in (mine, *self._working))
            return first is mine and (needed <= self._turns() or not self._working)

        with self._changed:
            if not self._changed.wait_for(is_next, PATIENCE):
                return False
            self._waiting.remove(mine)
            self._working[mine] = self._served[mine.lane] = time.monotonic()
            return True

    def _number(self, mine: Ticket) -> int:
        """Among those in its lane who have not begun."""
        with self._changed:
            fresh = (each for each in self._waiting if each.lane == mine.lane and not each.worked)
            return sum(each.place <= mine.place for each in fresh)


def _slice(working: Ticket, waiting: Ticket) -> float:
    """How long the one may work before it gives way to the other."""
    if working.lane == "long":
        return SLICE
    return {working.lane: math.inf, "long": 5 * SLICE}.get(waiting.lane, SLICE)


in_turn = Queue(memory.turns)
