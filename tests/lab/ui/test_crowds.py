import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from featcore import InputError, load_photo
from featcore.lab.ui import queue, quota
from featcore.lab.ui.cache import Cache
from featcore.lab.ui.uploads import Uploads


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

    shared = Cache(10**6)(work)
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(shared)
        begun.wait(10)
        assert shared() == "done"
    assert isinstance(first.exception(), Left)


def test_only_those_who_left_lose_their_photos(monkeypatch):
    present, closed = {"stays"}, []
    monkeypatch.setattr(
        quota.runtime,
        "get_instance",
        lambda: SimpleNamespace(
            is_active_session=present.__contains__, close_session=closed.append
        ),
    )
    monkeypatch.setattr(quota, "DEPARTED_BYTES", 15_000)
    monkeypatch.setattr(quota, "KEPT_BYTES", 15_000)
    monkeypatch.setattr(quota, "CROWD", 99)  # or the allocator would stay changed for later tests
    visitors = {name: Uploads() for name in ("stays", "left long ago", "just left", "arrives")}
    for name, uploads in visitors.items():
        quota.close_departed()
        quota.reserve(name, uploads)
        uploads.add_photos([load_photo(np.zeros((100, 100), np.uint8))])
    assert [bool(each.bytes) for each in visitors.values()] == [True, False, True, True]
    assert closed == ["left long ago"]
    present.add("arrives")
    with pytest.raises(InputError, match="as many uploads as it can"):
        quota.reserve("one more", Uploads())
