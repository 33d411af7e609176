"""Pairs on which SIFT fails: keys from other matchers and from clicks, and no unfair rates."""

import csv
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage import data as photos

import featcore
from featcore import match_pair
from featcore.evaluation.analysis.advice import Goal
from featcore.evaluation.benchmark.text import readable_report
from featcore.evaluation.export.text import matches_csv
from featcore.keys.kinds.verdicts import Verdict
from featcore.lab.live.roc import roc_view
from tests.scenes import as_by_another_sensor, read_key, true_matches

RECTIFIED = np.array([[0, 0, 0], [0, 0, -1], [0, 1.0, 0]])


@pytest.fixture(scope="module")
def hard(motorcycle):
    """A stereo pair, with matches of which the first 60 lie far off their lines."""
    a, b = motorcycle.a, featcore.load_photo(as_by_another_sensor(motorcycle.b.pixels))
    xy_a, xy_b = true_matches(a.pixels, motorcycle.key.locate, b.size)
    clicks = np.hstack([xy_a, xy_b])[60::15]
    xy_b[:60, 1] = (xy_b[:60, 1] + np.random.default_rng(0).uniform(30, 400, 60)) % 490
    result = match_pair(a, b, matches=(xy_a, xy_b))
    return SimpleNamespace(photos=(a, b), xy_a=xy_a, xy_b=xy_b, clicks=clicks, result=result)


def verdicts(result):
    return result.evaluation.judgement.verdict


def test_without_a_matcher_the_message_says_what_would_help(hard):
    key = match_pair(*hard.photos).key
    assert not key.exists
    assert all(each in key.reason for each in ("as your own", "featcore fetch"))


@pytest.mark.parametrize("given", [None, "matrix", "clicks"])
def test_own_matches_make_the_key_or_its_anchors(hard, given):
    key = {"matrix": RECTIFIED, "clicks": hard.clicks}.get(given)
    result = match_pair(*hard.photos, key=key, matches=(hard.xy_a, hard.xy_b))
    assert (result.key.kind, result.key.rests_on) == ("epipolar", "matches")
    assert "Your matches" in result.key.reason
    assert np.mean(verdicts(result)[:60] == Verdict.INCORRECT) > 0.95
    assert np.mean(verdicts(result)[60:] == Verdict.CORRECT) > 0.9
    assert result.precision == pytest.approx(1 - 60 / len(hard.xy_a), abs=0.03)


def test_a_function_is_heard_too_and_the_saved_key_gives_the_same_verdicts(hard):
    def mine(a, b):
        return hard.xy_a, hard.xy_b

    result = match_pair(*hard.photos, method=mine)
    saved = read_key(result.key.write(), "key.json", *hard.photos)
    assert (result.key.rests_on, saved.rests_on) == ("mine", "mine")
    assert np.array_equal(saved.judge(result.evaluation.matches, 3).verdict, verdicts(hard.result))


def test_a_comparison_names_the_method_that_supplied_the_evidence(hard):
    sift = match_pair(*hard.photos, key=hard.result.key).evaluation
    seconds = {"sift": 1, "matches": 1}
    assert "so it can confirm most" in roc_view([sift, hard.result.evaluation], seconds).html
    assert "so it can confirm most" not in roc_view([sift], seconds).html


@pytest.mark.parametrize("slid", ["scattered", "a patch"])
def test_matches_slid_along_their_lines_are_not_correct(hard, slid):
    xy_a, xy_b = hard.xy_a[60:], hard.xy_b[60:].copy()
    rows = np.arange(len(xy_a)) % 4 == 0 if slid == "scattered" else xy_a[:, 0] < 260
    xy_b[rows, 0] = (xy_b[rows, 0] + 40).clip(max=740)
    found = verdicts(match_pair(*hard.photos, matches=(xy_a, xy_b)))
    assert np.mean(found[rows] == Verdict.CORRECT) < 0.1
    assert np.mean(found[~rows] == Verdict.CORRECT) > 0.8


def test_coherent_matches_between_unrelated_photos_make_no_key(hard):
    other = cv2.resize(photos.coffee(), hard.photos[1].size)
    key = match_pair(hard.photos[0], other, matches=(hard.xy_a, hard.xy_b)).key
    assert not key.exists


@pytest.mark.parametrize("warp", [np.eye(3), [[1.1, 0.08, -60], [-0.05, 1.15, -15], [2e-4, 0, 1]]])
def test_a_flat_hard_pair_gets_its_homography(scene, warp):
    def locate(xy):
        return cv2.perspectiveTransform(xy[None], np.array(warp))[0]

    b = as_by_another_sensor(cv2.warpPerspective(scene, np.array(warp), (380, 290)))
    xy_a, xy_b = true_matches(scene, locate, (380, 290))
    key = match_pair(scene, b, matches=(xy_a, xy_b)).key
    assert key.kind == "homography"
    assert key.errors(xy_a, locate(xy_a)).max() < 0.5


@pytest.mark.parametrize("count", [6, 20])
def test_a_key_calls_its_own_clicks_correct_however_shaky(motorcycle, hard, count):
    clicks = hard.clicks[:count] + np.random.default_rng(0).normal(0, 3, (count, 4))
    clicks = clicks.clip(0)
    own = {"matches": tuple(np.hsplit(clicks, 2)), "mismatch": "ignore"}
    result = match_pair(motorcycle.a, motorcycle.b, key=clicks, **own)
    saved = read_key(result.key.write(), result.key.file_name, motorcycle.a, motorcycle.b)
    assert result.kept_correct == count
    assert (saved.judge(result.evaluation.matches, 3).verdict == Verdict.CORRECT).all()


def test_a_few_clicks_on_a_scene_with_depth_give_no_precision(hard):
    result = match_pair(
        *hard.photos, key=hard.clicks[::3], matches=(hard.xy_a, hard.xy_b), mismatch="ignore"
    )
    assert (result.key.kind, result.precision) == ("homography", None)


def test_a_key_that_can_only_convict_gives_no_rates(hard, tmp_path):
    blank = np.zeros((500, 741), np.uint8)
    result = match_pair(blank, blank, key=RECTIFIED, matches=(hard.xy_a, hard.xy_b))
    summary = result.summary()
    assert result.kept_incorrect >= 58
    assert {summary[n] for n in ("precision", "recall", "roc_auc", "average_precision")} == {None}
    assert "clicked points" in summary["doubt"]
    assert featcore.advise(result).threshold is None

    for name in ("img1.png", "img2.png"):
        Image.fromarray(blank).save(tmp_path / name)
    (tmp_path / "H1to2p").write_text("F = [0 0 0; 0 0 -1; 0 1 0]")
    report = featcore.benchmark(tmp_path, method=lambda a, b: (hard.xy_a, hard.xy_b), jobs=1)
    (means,) = report.overall()
    assert (means["rated_pairs"], means["precision"], report.recommendation()) == (0, None, None)
    assert "On 1 of 1 pairs the key confirms too few" in readable_report(report, Goal())


def test_anchors_on_one_side_give_no_precision_for_the_whole(motorcycle, hard):
    a = motorcycle.a.pixels.copy()
    a[:, 250:] = 0
    result = match_pair(a, motorcycle.b, key=RECTIFIED, matches=(hard.xy_a, hard.xy_b))
    assert (result.kept_correct > 30, result.kept_incorrect > 30) == (True, True)
    assert (result.precision, result.roc_auc) == (None, None)


@pytest.mark.parametrize("kind", ["estimated", "disparity", "line only", "homography"])
def test_each_verdict_follows_from_the_number_and_the_limit_shown(motorcycle, planar, kind):
    options = {
        "disparity": {"key": motorcycle.key},
        "line only": {"key": RECTIFIED, "line_only": True},
    }.get(kind, {})
    pair = planar[:2] if kind == "homography" else (motorcycle.a, motorcycle.b)
    rows = csv.DictReader(matches_csv(match_pair(*pair, **options)).splitlines())
    judged = [row for row in rows if row["verdict"] != "unjudged"]
    assert len(judged) > 500
    for row in judged:
        measured, limit = float(row["measured"]), float(row["limit"])
        assert measured <= limit if row["verdict"] == "correct" else measured >= limit


def test_the_trust_line_tells_a_true_key_from_a_false_one(planar):
    true = np.loadtxt(planar[2])
    off = np.array([[1, 0, 5], [0, 1, 3], [0, 0, 1]]) @ true
    lines = [match_pair(*planar[:2], key=each, mismatch="ignore").key.trust for each in (true, off)]
    assert [line.split(":")[0] for line in lines] == ["Trust it", "Doubt it"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["berlin", "church", "kremlin", "rovenki"])
@pytest.mark.parametrize("is_given", [False, True])
def test_lightglue_on_real_pairs_against_clicked_points(data, name, is_given):
    folder = data / "hard" / name
    pair, clicks = (folder / "a.jpg", folder / "b.jpg"), np.loadtxt(folder / "clicked.txt")
    result = match_pair(*pair, key=clicks if is_given else None, matches=folder / "lightglue.npz")
    matches = result.evaluation.matches
    truth = cv2.findFundamentalMat(*np.hsplit(clicks, 2), cv2.FM_8POINT)[0]
    lines = cv2.computeCorrespondEpilines(matches.xy_a, 1, truth).reshape(-1, 3)
    error = np.abs((lines[:, :2] * matches.xy_b).sum(axis=1) + lines[:, 2])
    assert np.mean(verdicts(result)[error <= 3] == Verdict.CORRECT) > 0.8
    assert np.mean(error <= 3) - 0.05 < result.precision < np.mean(error <= 10) + 0.05
    if is_given:
        own = match_pair(*pair, key=clicks, matches=tuple(np.hsplit(clicks, 2)))
        assert own.kept_correct == len(clicks)
        assert np.median(result.key.errors(*np.hsplit(clicks, 2))) < 1.5
