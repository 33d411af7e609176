import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from featcore import advise
from featcore.evaluation.settings import Settings
from featcore.lab.ui import stages
from featcore.lab.ui.cache import Cache
from featcore.matching import scores
from featcore.matching.methods import choose_method


def test_the_least_recently_used_goes_first():
    cache, calls = Cache(lambda: 2_500_000), []
    megabyte = cache(lambda name: calls.append(name) or np.zeros(10**6, np.uint8))
    for name in "abacab":
        megabyte(name)
    assert calls == list("abcb")
    assert 2e6 < cache.bytes <= 2.5e6


def test_a_shared_buffer_counts_once():
    cache, shared = Cache(lambda: 10**8), np.zeros(10**6, np.uint8)
    view = cache(lambda start: shared[start:])
    assert all(len(view(start)) for start in range(10))
    assert 1e6 < cache.bytes < 1.1e6


def test_concurrent_callers_share_one_call():
    calls = []
    slow = Cache(lambda: 10**6)(lambda: calls.append(time.sleep(0.1)) or "done")
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: slow(), range(8))) == {"done"}
    assert len(calls) == 1


def test_a_failure_is_not_remembered():
    divisors = [1, 0]
    divide = Cache(lambda: 10**6)(lambda: 1 / divisors.pop())
    with pytest.raises(ZeroDivisionError):
        divide()
    assert divide() == 1


def test_a_late_change_reuses_the_early_stages():
    pair, sift = stages.sample("turned"), choose_method("sift")
    first = stages.evaluation(pair, sift, Settings())
    assert stages.evaluation(pair, sift, Settings("distance", tolerance=1)).matches is first.matches
    root = stages.evaluation(pair, choose_method("rootsift"), Settings())
    assert root.matches.a.keypoints is first.matches.a.keypoints


def test_showing_consistency_computes_it_once(monkeypatch):
    calls, disagreement = [], scores.inconsistency
    monkeypatch.setattr(
        scores, "inconsistency", lambda *each: calls.append(1) or disagreement(*each)
    )
    for tolerance in (3, 2):
        settings = Settings("consistency", tolerance=tolerance, max_keypoints=777)
        evaluation = stages.evaluation(stages.sample("turned"), choose_method("sift"), settings)
        assert "Consistency alone" in stages.matching_view(evaluation, advise(evaluation)).html
    assert len(calls) == 1
