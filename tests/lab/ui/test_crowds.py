import threading
import time
from concurrent.futures import ThreadPoolExecutor

from featcore.lab.ui import queue
from featcore.lab.ui.cache import Cache


class Left(BaseException):
    """As Streamlit's own stop signal, no `Exception`."""


def test_work_takes_turns_by_place_and_those_who_wait_are_told(monkeypatch):
    monkeypatch.setattr(queue, "PATIENCE", 0.01)
    in_turn, done, told, release = queue.Queue(1), [], {}, threading.Event()

    def visit(place):
        with queue.holding(queue.Ticket(place, lambda ahead: told.update({place: ahead}))):
            in_turn(done.append)(place)

    with ThreadPoolExecutor(4) as pool:
        started = threading.Event()
        pool.submit(in_turn(lambda: started.set() or release.wait(10)))
        started.wait(10)
        for place in (30, 10, 20):
            pool.submit(visit, place)
        deadline = time.monotonic() + 10
        while told != {10: 1, 20: 2, 30: 3} and time.monotonic() < deadline:
            time.sleep(0.01)
        assert (told, done) == ({10: 1, 20: 2, 30: 3}, [])
        release.set()
    assert done == [10, 20, 30]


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
