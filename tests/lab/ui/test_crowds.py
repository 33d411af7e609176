import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from featcore.base.runner import Runner, checkpoint
from featcore.lab.ui.server import queue
from featcore.lab.ui.server.cache import Cache


class Left(BaseException):
    """As Streamlit's own stop signal, no `Exception`."""


class Crowd:
    """Visitors who arrive one by one while a single turn is taken, which is then given up."""

    def __init__(self, turns=1):
        self.queue, self.threads, self.told = queue.Queue(lambda: turns), [], defaultdict(list)
        self.done, self.opened = [], threading.Event()
        self.arrive("blocker", "long", lambda: self.opened.wait(10), is_heavy=True)

    def arrive(self, name, lane, work=lambda: None, **options):
        begun = threading.Event()

        def visit():
            report = lambda number: (self.told[name].append(number), begun.set())  # noqa: E731
            with self.queue.holding(queue.Ticket(lane, report=report, **options)), suppress(Left):
                self.queue(begun.set)()
                self.queue(work)()
                self.queue(self.done.append)(name)

        self.threads.append(threading.Thread(target=visit))
        self.threads[-1].start()
        assert begun.wait(10)

    def finish(self):
        self.opened.set()
        for each in self.threads:
            each.join(10)
        return [name for name in self.done if name != "blocker"]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(queue, "PATIENCE", 0.005)
    monkeypatch.setattr(queue, "SLICE", 60)
    monkeypatch.setattr(queue, "LONG", 60)


def test_lanes_alternate_and_no_place_grows():
    crowd = Crowd()
    for name in ("s1", "s2", "s3", "u1", "s4", "u2"):
        crowd.arrive(name, "samples" if name[0] == "s" else "uploads")
    assert crowd.finish() == ["s1", "u1", "s2", "u2", "s3", "s4"]
    assert (crowd.told["s4"][0], crowd.told["u2"][0]) == (4, 2)
    assert all(places == sorted(places, reverse=True) for places in crowd.told.values())


def test_long_work_gives_way_at_a_checkpoint(monkeypatch):
    monkeypatch.setattr(queue, "SLICE", 0)
    crowd = Crowd()

    def benchmark():
        deadline = time.monotonic() + 10
        while "quick" not in crowd.done and time.monotonic() < deadline:
            checkpoint()

    crowd.arrive("benchmark", "long", benchmark)
    crowd.opened.set()
    crowd.arrive("quick", "samples")
    assert crowd.finish() == ["quick", "benchmark"]


def test_work_stops_for_a_visitor_who_has_left():
    crowd, steps = Crowd(), []

    def check():
        if len(steps) == 2:
            raise Left

    crowd.arrive(
        "leaves", "uploads", lambda: [Runner()(steps.append, n) for n in range(9)], check=check
    )
    crowd.arrive("stays", "uploads")
    assert (crowd.finish(), steps) == (["stays"], [0, 1])


def test_a_turn_may_wait_on_the_cache_for_work_that_needs_the_turn(monkeypatch):
    crowd = Crowd()
    monkeypatch.setattr(queue, "in_turn", crowd.queue)
    shared = Cache(lambda: 10**6)(crowd.queue(lambda: "done"))
    crowd.arrive("asks in its turn", "samples", shared)
    filler = threading.Thread(target=shared)  # claims the entry, and waits behind the other
    filler.start()
    while len(crowd.queue._waiting) < 2:
        time.sleep(0.001)
    assert crowd.finish() == ["asks in its turn"]
    filler.join(10)


def test_when_one_visitor_leaves_another_takes_over_the_shared_work():
    calls, begun = [], threading.Event()

    def work():
        calls.append(1)
        if len(calls) == 1:
            begun.set()
            time.sleep(0.1)
            raise Left
        return "done"

    shared = Cache(lambda: 10**6)(work)
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(shared)
        begun.wait(10)
        assert shared() == "done"
    assert isinstance(first.exception(), Left)
