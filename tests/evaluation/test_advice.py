import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import f1_score

from featcore import Goal, advise, load_sample, match_pair
from featcore.evaluation.analysis.advice import Tally, advise_on, fit_errors
from featcore.evaluation.analysis.diagnosis import REMEDIES, Cause, diagnose
from featcore.matching.fitting import Fitter

GRID = np.arange(1, 201) / 200


@pytest.fixture(scope="module")
def evaluation():
    pair = load_sample("overlap")
    return match_pair(pair.a, pair.b, key=pair.key).evaluation


def test_a_target_precision_is_met_with_the_most_correct_matches(evaluation):
    advice = advise(evaluation, Goal(target=0.97))
    results = [evaluation.at(each) for each in GRID]
    most = max(each.kept_correct for each in results if (each.precision or 0) >= 0.97)
    assert evaluation.at(advice.threshold).precision >= 0.97
    assert evaluation.at(advice.threshold).kept_correct == most
    assert advice.low <= advice.threshold <= advice.high < advice.low + 0.2


def test_the_best_f1_equals_scikit_learn(evaluation):
    truth = evaluation.judgement.verdict == 0
    best = GRID[np.argmax([f1_score(truth, evaluation.scores < each) for each in GRID[:-1]])]
    assert advise(evaluation, Goal("f1")).threshold == best


def test_the_range_usually_covers_the_true_threshold():
    """Correct scores are uniform on 0..1 and incorrect ones rise as t⁴: 90% precision at 0.577."""
    covered, random = 0, np.random.default_rng(0)
    for _ in range(50):
        correct, incorrect = (
            np.searchsorted(np.sort(random.random(2000) ** power), GRID) for power in (1, 1 / 5)
        )
        advice = advise_on(Tally(GRID, correct, incorrect, 2000), Goal(target=0.9))
        covered += advice.low <= 0.577 <= advice.high
    assert covered >= 38


def test_advice_for_geometry_is_near_the_smallest_error(evaluation):
    advice = advise(evaluation, Goal("geometry"))
    thresholds, errors = fit_errors(evaluation, Fitter())
    assert errors[thresholds == advice.threshold] < 1.5 * np.nanmin(errors)


@pytest.mark.parametrize(
    ("options", "doubt"),
    [
        ({"max_keypoints": 15}, "too few"),
        ({"key": "none"}, "no answer key"),
        ({"tolerance": 0.1}, "no threshold"),
    ],
)
def test_it_says_when_it_cannot_tell(planar, options, doubt):
    advice = advise(match_pair(*planar[:2], **{"key": planar[2]} | options).evaluation)
    assert advice.threshold is None
    assert doubt in str(advice)


def test_near_misses_are_named_when_they_make_precision_dear(planar):
    shifted = np.loadtxt(planar[2]) + np.array([[0, 0, 3.1], [0, 0, 0], [0, 0, 0]])
    advice = advise(match_pair(*planar[:2], key=shifted).evaluation)
    assert "raise the tolerance" in advice.doubt


def test_the_best_f1_is_offered_where_the_precision_is_out_of_reach():
    half_right = np.arange(200)
    advice = advise_on(Tally(GRID, half_right, half_right, 199), Goal())
    assert (advice.threshold, advice.instead.threshold) == (None, 1)


def test_every_incorrect_match_has_its_cause(evaluation):
    diagnosis, judgement = diagnose(evaluation), evaluation.judgement
    partners = cdist(judgement.true_xy, evaluation.matches.b.keypoints.xy).min(axis=1) <= 3
    far = (judgement.error > 6) & ~judgement.outside
    assert np.array_equal(diagnosis.causes != Cause.NONE, judgement.verdict == 1)
    assert np.array_equal(diagnosis.causes == Cause.OUTRANKED, far & partners)
    assert np.array_equal(diagnosis.causes == Cause.NOT_DETECTED, far & ~partners)
    assert (diagnosis.causes == Cause.OUTSIDE).sum() > 500
    assert list(diagnosis.funnel.values()) == sorted(diagnosis.funnel.values(), reverse=True)


@pytest.mark.parametrize(
    ("method", "threshold", "stage"),
    [("harris-window", 1, "descriptor"), ("sift", 0.05, "filter"), ("sift", 1, "detector")],
)
def test_the_stage_to_improve(scene, method, threshold, stage):
    key = [[0, 1, 0], [-1, 0, scene.shape[1] - 1], [0, 0, 1]]
    noisy = (
        (scene + np.random.default_rng(0).normal(0, 8, scene.shape)).clip(0, 255).astype(np.uint8)
    )
    result = match_pair(scene, np.rot90(noisy), key=key, method=method, threshold=threshold)
    remedy = diagnose(result.evaluation).summary(result)["remedy"]
    assert remedy in REMEDIES
    assert remedy.startswith(f"Improve the {stage}")
