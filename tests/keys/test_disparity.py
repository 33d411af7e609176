import numpy as np

from featcore import match_pair
from featcore.images.photo import load_photo
from featcore.keys.kinds.disparity import DisparityKey
from featcore.keys.kinds.verdicts import Verdict


def test_the_partner_is_to_the_left_and_gaps_are_unknown():
    key = DisparityKey(np.array([[1, 2, np.inf], [4, np.nan, 6]]), (3, 2))
    located = key.locate(np.array([[1.2, 0.1], [2, 0], [1, 1], [2.4, 1.4]]))
    np.testing.assert_allclose(located, [[-0.8, 0.1], [np.nan] * 2, [np.nan] * 2, [-3.6, 1.4]])


def test_swapped_it_leads_back(motorcycle):
    xy = np.random.default_rng(0).uniform(100, 490, (500, 2))
    there = motorcycle.key.locate(xy)
    known = np.isfinite(there[:, 0])
    assert (motorcycle.key.swapped().errors(there[known], xy[known]) < 1).mean() > 0.8


def test_a_match_that_follows_either_side_of_a_depth_edge_is_not_incorrect():
    disparity = np.where(np.arange(100) < 50, 5.0, 20) * np.ones((40, 1))
    photo, xy_a = load_photo(np.zeros((40, 100))), np.array([[48.0, 20], [48, 20], [40, 20]])
    xy_b = xy_a - [[5, 0], [20, 0], [20, 0]]
    features = [(xy, np.eye(3) / 2) for xy in (xy_a, xy_b)]
    verdicts = match_pair(
        photo, photo, key=disparity, features=features
    ).evaluation.judgement.verdict
    assert verdicts.tolist() == [Verdict.CORRECT, Verdict.UNJUDGED, Verdict.INCORRECT]
