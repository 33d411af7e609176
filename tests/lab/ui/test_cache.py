import io
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from featcore import advise
from featcore.base.errors import InputError
from featcore.evaluation.settings import Settings
from featcore.features.extractor import Budget
from featcore.images.photo import load_photo
from featcore.lab.ui.server.cache import Cache
from featcore.lab.ui.state import stages
from featcore.lab.ui.widgets import uploaders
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


def test_what_was_dear_outlasts_a_flood_and_visitors_photos_count_for_nothing(monkeypatch):
    photo, calls, clock = np.zeros(10**6, np.uint8), [], [0]
    monkeypatch.setattr(time, "thread_time", lambda: clock[0])

    @Cache(lambda: 100_000, lambda: [id(photo)])
    def stage(name):
        calls.append(name)
        clock[0] += name == "key"
        return photo, np.zeros(10_000, np.uint8)

    for name in ("key", "cheap", *range(30), "key", "cheap"):
        stage(name)
    assert (calls.count("key"), calls.count("cheap")) == (1, 2)


def test_the_memory_setting_is_read_after_the_import(monkeypatch):
    monkeypatch.setenv("FEATCORE_MEMORY_MB", "800")
    assert stages.cached.max_bytes() == 10**8


@pytest.mark.parametrize("threshold", [0.005, 0.02, 0.04, 0.11])
@pytest.mark.parametrize("budget", [1, 333, 4000])
def test_the_shared_sift_pass_gives_a_fresh_runs_features(scene, threshold, budget):
    photo, sift = load_photo(scene), choose_method("sift", {"sift.threshold": threshold}).extractor
    shared, fresh = (
        sift.extract_with(stages.runner(), photo, Budget(budget)),
        sift.extract(photo, Budget(budget)),
    )
    assert np.array_equal(shared.keypoints.xy, fresh.keypoints.xy)
    assert np.array_equal(shared.descriptors, fresh.descriptors)


def test_a_file_that_would_not_fit_is_refused_from_its_header(scene, monkeypatch):
    monkeypatch.setenv("FEATCORE_MEMORY_MB", "2")
    files = {progressive: io.BytesIO() for progressive in (False, True)}
    for progressive, file in files.items():
        Image.fromarray(scene).save(file, "JPEG", progressive=progressive, subsampling=0)
    assert uploaders.decode([("a.jpg", files[False].getvalue())], 160)[0][1].size == (160, 116)
    with pytest.raises(InputError, match="to decode"):
        uploaders.decode([("a.jpg", files[True].getvalue())], 160)
