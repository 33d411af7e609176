import numpy as np

from featcore.keys.disparity import DisparityKey


def test_the_partner_is_to_the_left_and_gaps_are_unknown():
    key = DisparityKey(np.array([[1, 2, np.inf], [4, np.nan, 6]]))
    located = key.locate(np.array([[1.2, 0.1], [2, 0], [1, 1], [2.4, 1.4]]))
    np.testing.assert_allclose(located, [[-0.8, 0.1], [np.nan] * 2, [np.nan] * 2, [-3.6, 1.4]])


def test_swapped_it_leads_back(motorcycle):
    xy = np.random.default_rng(0).uniform(100, 490, (500, 2))
    there = motorcycle.key.locate(xy)
    known = np.isfinite(there[:, 0])
    assert (motorcycle.key.swapped().errors(there[known], xy[known]) < 1).mean() > 0.8
