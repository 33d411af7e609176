import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from featcore.evaluation.ranking import rank
from featcore.keys.kinds.verdicts import Verdict
from featcore.matching.scores import Scale


def random_ranking(seed, rejected=0.0):
    random = np.random.default_rng(seed)
    verdicts = np.append(random.integers(0, 3, 200), [0, 1])
    scores = (random.random(202) * 0.7 + 0.3 * (verdicts == 1)).round(1 + seed % 3)
    passes = random.random(202) >= rejected
    return (
        scores,
        verdicts,
        passes,
        rank(scores, verdicts, np.ones(202, bool), passes, Scale(1, 0.005, 0.75)),
    )


@given(st.integers(0, 999), st.sampled_from([0, 0.3]))
def test_areas_equal_their_definitions(seed, rejected):
    scores, verdicts, passes, curves = random_ranking(seed, rejected)
    scores = np.where(passes, scores, 9)
    correct, incorrect = (scores[verdicts == each] for each in (Verdict.CORRECT, Verdict.INCORRECT))
    wins = (np.sign(incorrect[:, None] - correct) + 1) / 2
    true, false = ((each[:, None] <= correct).sum(axis=0) for each in (correct, incorrect))
    assert curves.roc_auc == pytest.approx(wins.mean())
    assert curves.average_precision == pytest.approx(np.mean(true / (true + false)))
    truth, merit = (each[verdicts != Verdict.UNJUDGED] for each in (verdicts == 0, -scores))
    assert curves.roc_auc == pytest.approx(roc_auc_score(truth, merit))
    assert curves.average_precision == pytest.approx(average_precision_score(truth, merit))


def test_the_roc_curve_has_a_point_for_every_threshold():
    scores, verdicts, _, curves = random_ranking(2)
    judged = verdicts != Verdict.UNJUDGED
    false, true, _ = roc_curve(verdicts[judged] == 0, -scores[judged], drop_intermediate=False)
    ours = zip(curves.false_positive_rate[curves.cuts], curves.recall[curves.cuts], strict=True)
    assert set(ours) == set(zip(false, true, strict=True))


@given(st.integers(0, 999), st.integers(0, 99))
def test_counts_equal_counting(seed, percent):
    scores, verdicts, passes, curves = random_ranking(seed, rejected=0.3)
    kept, cut = passes & (scores < percent / 100), curves.cut(percent / 100)
    assert curves.kept[cut] == kept.sum()
    assert curves.kept_incorrect[cut] == (kept & (verdicts == 1)).sum()
    assert curves.lost[cut] == (~kept & (verdicts == 0)).sum()
    assert set(curves.kept_rows(percent / 100)) == set(np.flatnonzero(kept))


def test_the_top_keeps_even_a_score_equal_to_it():
    curves = rank(
        np.array([0.5, 1.0]), np.zeros(2, int), *np.ones((2, 2), bool), Scale(1, 0.005, 0.75)
    )
    assert [curves.cut(each) for each in (0.5, 0.51, 0.999, 1)] == [0, 1, 1, 2]


@pytest.mark.parametrize("verdicts", [[], [2, 2], [1, 1]])
def test_a_rate_without_a_denominator_is_undefined(verdicts):
    count = len(verdicts)
    curves = rank(
        np.zeros(count), np.array(verdicts, int), *np.ones((2, count), bool), Scale(1, 0.005, 0.75)
    )
    assert curves.roc_auc is None
    assert curves.average_precision is None
    assert np.isnan(curves.precision[0])
    assert np.isnan(curves.recall).all()
