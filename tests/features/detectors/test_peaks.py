import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from featcore.features.detectors.peaks import keep_apart, refine, suppression_radii


@given(st.integers(0, 999), st.integers(0, 1200), st.sampled_from([2, 30, 10**6]))
def test_adaptive_radii_equal_comparing_all_pairs(seed, count, levels):
    random = np.random.default_rng(seed)
    xy = random.integers(0, 400, (count, 2))
    strength = np.sort(random.integers(1, levels, count))[::-1] / levels
    suppresses = strength[:, None] < 0.9 * strength
    expected = cdist(xy, xy).min(axis=1, where=suppresses, initial=np.inf)
    np.testing.assert_allclose(suppression_radii(xy, strength), expected)


@given(st.integers(0, 999), st.sampled_from([0, 50, 2500]), st.integers(1, 30))
def test_keeping_apart_equals_going_one_by_one(seed, count, distance):
    xy = np.random.default_rng(seed).integers(0, 200, (count, 2))
    expected = []
    for row, point in enumerate(xy):
        if (np.hypot(*(xy[expected] - point).T) >= distance).all():
            expected.append(row)
    assert keep_apart(xy, distance, 9999).tolist() == expected
    assert keep_apart(xy, distance, 20).tolist() == expected[:20]


def test_refining_finds_the_top_of_a_quadratic():
    y, x = np.mgrid[:5, :7] - np.array([1.8, 3.3])[:, None, None]
    top = refine(9 - 2 * x**2 - x * y - y**2, np.array([[3, 2]]))
    np.testing.assert_allclose(top, [[3.3, 1.8]])
