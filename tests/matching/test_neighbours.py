import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_info

from featcore import InputError, nearest_neighbours


def assert_equals_brute_force(found, distances):
    order = np.argsort(distances, axis=1, kind="stable")
    rows = np.arange(len(distances))
    assert np.array_equal(found.nearest, order[:, 0])
    assert np.array_equal(found.second, order[:, 1])
    np.testing.assert_allclose(found.d1, distances[rows, order[:, 0]], rtol=1e-5)
    np.testing.assert_allclose(found.d2, distances[rows, order[:, 1]], rtol=1e-5)
    assert np.array_equal(found.mutual, distances.argmin(axis=0)[order[:, 0]] == rows)


@pytest.mark.parametrize(
    "extractor", [cv2.SIFT.create(), cv2.ORB.create(1500)], ids=["sift", "orb"]
)
def test_equals_opencv_on_real_descriptors(motorcycle, extractor):
    a, b = (extractor.detectAndCompute(each.grey, None)[1] for each in (motorcycle.a, motorcycle.b))
    matcher = cv2.BFMatcher(extractor.defaultNorm())
    first, second = zip(*matcher.knnMatch(a, b, 2), strict=True)
    back = [match.trainIdx for match in matcher.match(b, a)]
    found = nearest_neighbours(a, b)
    assert found.nearest.tolist() == [match.trainIdx for match in first]
    assert found.second.tolist() == [match.trainIdx for match in second]
    np.testing.assert_allclose(found.d1, [match.distance for match in first], rtol=1e-6)
    np.testing.assert_allclose(found.d2, [match.distance for match in second], rtol=1e-6)
    assert found.mutual.tolist() == [back[match.trainIdx] == match.queryIdx for match in first]


@given(st.integers(0, 999), st.integers(1, 900), st.integers(2, 300), st.integers(1, 6))
def test_ties_go_to_the_lower_index_across_blocks(seed, count_a, count_b, length):
    random = np.random.default_rng(seed)
    a, b = (random.integers(0, 4, (n, length)).astype(np.float32) for n in (count_a, count_b))
    assert_equals_brute_force(nearest_neighbours(a, b), cdist(a, b))


@given(st.integers(0, 999), st.sampled_from([1e-25, 1e-3, 1, 1e25]), st.sampled_from([0, 1e3]))
def test_any_magnitude_and_offset(seed, magnitude, offset):
    random = np.random.default_rng(seed)
    a, b = (magnitude * (offset + random.normal(size=(n, 16))) for n in (300, 200))
    assert_equals_brute_force(nearest_neighbours(a, b), cdist(a, b))


def test_near_duplicates_that_float32_cannot_tell_apart():
    random = np.random.default_rng(0)
    centres = np.repeat(random.normal(size=(20, 64)), 10, axis=0)
    a, b = ((centres + random.normal(0, 1e-4, centres.shape)).astype(np.float32) for _ in "ab")
    assert_equals_brute_force(nearest_neighbours(a, b), cdist(a, b))


def test_identical_descriptors_are_exactly_zero_apart():
    a = np.random.default_rng(0).random((300, 128), np.float32)
    found = nearest_neighbours(a, a)
    assert not found.d1.any()
    assert found.mutual.all()


@given(st.integers(0, 999))
def test_cross_checked_pairs_survive_swapping_a_and_b(seed):
    a, b = np.random.default_rng(seed).integers(0, 256, (2, 600, 2), np.uint8)
    forward, backward = nearest_neighbours(a, b), nearest_neighbours(b, a)
    pairs = {(i, forward.nearest[i]) for i in np.flatnonzero(forward.mutual)}
    assert pairs == {(backward.nearest[j], j) for j in np.flatnonzero(backward.mutual)}


def test_bytes_are_compared_as_bits_unless_told_otherwise():
    a, b = np.array([[128]], np.uint8), np.array([[127], [0]], np.uint8)
    assert nearest_neighbours(a, b).nearest[0] == 1
    assert nearest_neighbours(a, b).d2[0] == 8
    assert nearest_neighbours(a, b, "euclidean").d2[0] == 128


@pytest.mark.parametrize("value", [1.0, 0.3])
def test_fewer_than_two_candidates(value):
    a = np.full((3, 4), value)
    assert len(nearest_neighbours(a[:0], a)) == 0
    assert nearest_neighbours(a, a[:0]).nearest.tolist() == [-1, -1, -1]
    one = nearest_neighbours(a, a[:1])
    assert (one.nearest.tolist(), one.second.tolist()) == ([0, 0, 0], [-1, -1, -1])
    assert np.isinf(one.d2).all()
    assert one.mutual.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("b", "cause"),
    [
        (np.ones((2, 5)), "differ in length"),
        (np.ones(4), "one row a keypoint"),
        (None, "one row a keypoint"),
        (np.full((2, 4), np.nan), "NaN"),
    ],
)
def test_bad_descriptors_are_refused_by_cause(b, cause):
    with pytest.raises(InputError, match=cause):
        nearest_neighbours(np.ones((2, 4)), b)


def test_twenty_thousand_squared_needs_under_200_megabytes():
    a, b = np.random.default_rng(0).integers(0, 90, (2, 20_000, 128)).astype(np.float32)
    tracemalloc.start()
    nearest_neighbours(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6


def test_concurrent_searches_leave_blas_as_they_found_it():
    a = np.random.default_rng(0).random((600, 32))
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: nearest_neighbours(a, a).mutual.all(), range(16)))
    assert threadpool_info() == before
