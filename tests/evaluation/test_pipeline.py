import cv2
import numpy as np
import pytest

from featcore import load_image, match_pair
from featcore.evaluation.analysis.filters import median_score, rival_filters, threshold_steps
from featcore.keys.kinds.verdicts import Verdict
from featcore.samples.downloads import DATA_SETS
from featcore.samples.table import SAMPLES, load_sample


def test_counts_equal_a_plain_opencv_script(planar):
    a, b, key = planar
    (points_a, rows_a), (points_b, rows_b) = (
        cv2.SIFT.create().detectAndCompute(cv2.cvtColor(cv2.imread(path), cv2.COLOR_BGR2GRAY), None)
        for path in (a, b)
    )
    first, second = zip(*cv2.BFMatcher().knnMatch(rows_a, rows_b, 2), strict=True)
    xy_a, xy_b = (cv2.KeyPoint.convert(points) - 0.25 for points in (points_a, points_b))
    true_xy = cv2.perspectiveTransform(xy_a[None], np.loadtxt(key))[0]
    correct = np.hypot(*(true_xy - xy_b[[match.trainIdx for match in first]]).T) <= 3
    kept = np.array([m.distance < 0.75 * n.distance for m, n in zip(first, second, strict=True)])
    back = cv2.BFMatcher().match(rows_b, rows_a)
    mutual = np.array([back[match.trainIdx].trainIdx == match.queryIdx for match in first])

    for cross_check, expected in ((False, kept), (True, kept & mutual)):
        result = match_pair(a, b, key=key, mutual=cross_check)
        assert result.correct == correct.sum()
        assert (result.kept, result.kept_correct) == (expected.sum(), (expected & correct).sum())


def test_yosemite(yosemite):
    a, b, key = yosemite
    result = match_pair(a, b, key=key)
    assert result.kept >= 800
    assert result.precision >= 0.98


def test_the_motorcycle_has_all_three_verdicts(motorcycle):
    result = match_pair(motorcycle.a.pixels, motorcycle.b.pixels, key=motorcycle.key)
    assert result.correct == pytest.approx(990, rel=0.03)
    assert result.correct + result.incorrect == pytest.approx(
        2351 - 57, rel=0.03
    )  # less those on depth edges
    assert result.kept_unjudged > 0
    assert result.precision == result.kept_correct / (result.kept - result.kept_unjudged)


@pytest.mark.parametrize("name", [name for name in SAMPLES if name not in DATA_SETS])
def test_sample_keys_fit_their_photos(name):
    pair = load_sample(name)
    evaluation = match_pair(pair.a.pixels, pair.b.pixels, key=pair.key).evaluation
    errors = evaluation.judgement.error[evaluation.judgement.verdict == Verdict.CORRECT]
    assert len(errors) > 100
    assert np.median(errors) < 0.5


def test_the_key_is_carried_through_a_resize(planar):
    a, b, key = planar
    result = match_pair(a, b, key=key, max_size=250, tolerance=1)
    assert result.precision > 0.9
    xy_a, xy_b = result.kept_points
    assert xy_a[:, 0].max() > 350
    errors = cv2.perspectiveTransform(xy_a[None], np.loadtxt(key))[0] - xy_b
    assert np.abs(np.median(errors, axis=0)).max() < 0.1


def test_distinct_keeps_one_keypoint_at_each_position_in_both_photos(planar):
    a, b, key = planar
    every, distinct = (match_pair(a, b, key=key, distinct=on).evaluation.matches for on in (0, 1))
    for full, reduced in ((every.a, distinct.a), (every.b, distinct.b)):
        assert len(reduced) == len(np.unique(full.keypoints.xy, axis=0)) < len(full)


def test_overlap_only_removes_only_incorrect_matches():
    pair = load_sample("overlap")
    every, inside = (
        match_pair(pair.a.pixels, pair.b.pixels, key=pair.key, overlap_only=on, threshold=1)
        for on in (False, True)
    )
    assert every.kept == every.keypoints_a
    assert inside.correct == every.correct
    assert inside.incorrect < every.incorrect / 2


def test_arrays_and_files_agree_and_arrays_stay_writable(planar):
    a, b, key = planar
    arrays = load_image(a), load_image(b)
    from_arrays, from_files = match_pair(*arrays, key=np.loadtxt(key)), match_pair(a, b, key=key)
    assert from_arrays.roc_auc == from_files.roc_auc
    assert arrays[0].flags.writeable


@pytest.mark.parametrize("score", ["ratio", "distance"])
@pytest.mark.parametrize("side", "AB")
def test_a_featureless_photo_is_an_empty_result_with_a_reason(scene, side, score):
    photos = (scene * 0, scene) if side == "A" else (scene, scene * 0)
    result = match_pair(*photos, key=np.eye(3), score=score)
    assert (result.kept, result.precision, result.roc_auc) == (0, None, None)
    assert f"photo {side}" in result.evaluation.problem


def test_a_single_candidate_has_ratio_one(scene):
    result = match_pair(scene, scene, key=np.eye(3), max_keypoints=1)
    assert result.evaluation.scores.tolist() == [1]
    assert (result.kept, result.evaluation.at(1).kept) == (0, 1)


@pytest.mark.parametrize("method", ["sift", "rootsift", "orb"])
def test_the_default_distance_keeps_about_as_many_as_the_default_ratio(planar, method):
    a, b, key = planar
    by_distance = match_pair(a, b, key=key, method=method, score="distance")
    assert by_distance.kept == pytest.approx(
        match_pair(a, b, key=key, method=method).kept, rel=0.06
    )


def test_tables_agree_with_separate_runs(planar):
    a, b, key = planar
    result = match_pair(a, b, key=key, threshold=0.8)
    evaluation = result.evaluation
    cut = evaluation.ranking.cut(0.8)
    assert [each.ranking.kept[each.cuts[cut]] for each in rival_filters(evaluation)] == [
        result.kept,
        result.kept,
        match_pair(a, b, key=key, threshold=1, mutual=True).kept,
        match_pair(a, b, key=key, threshold=0.8, mutual=True).kept,
    ]
    steps = threshold_steps(evaluation)
    before, after = next(each for each in steps if each[1].threshold == 0.8)
    assert (before.threshold, after.kept_correct) == (0.75, result.kept_correct)
    assert (steps[0][0].kept, steps[-1][1].kept_incorrect) == (0, result.incorrect)
    assert median_score(evaluation.ranking, Verdict.CORRECT) < 0.5
