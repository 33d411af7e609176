import itertools
import re
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from featcore import benchmark, match_pair
from featcore.evaluation.benchmark.code import plain_code
from featcore.evaluation.benchmark.measuring import Row
from featcore.evaluation.benchmark.recommendation import recommend
from featcore.evaluation.benchmark.trials import Trials
from tests.scenes import assert_same_matches


def rows(method, measures, thresholds=(0.8,)):
    """From each sequence's pairs: a pose error, or counts for each threshold."""
    return [
        Row(
            {"method": method, "score": "ratio", "sequence": name, "image": at, "seconds": 1},
            None,
            False,
            Trials(np.array(thresholds), np.tile(np.atleast_2d(measure), (2, 1))),
            is_textbook=method == "sift",
        )
        for name, own in measures.items()
        for at, measure in enumerate(own)
    ]


TEXTBOOK = rows("sift", {name: [2] * 8 for name in "xyz"})


def test_a_method_that_wins_everywhere_is_called_better():
    answer = recommend(TEXTBOOK + rows("orb", {name: [1] * 8 for name in "xyz"}), "pose", 0.95)
    assert (answer["method"], answer["is_better"]) == ("orb", True)
    assert [each["left_out"] for each in answer["held_out"]] == list("xyz")


def test_a_win_on_one_scene_alone_does_not_survive_the_test():
    answer = recommend(
        TEXTBOOK + rows("orb", {"x": [0] * 8, "y": [2.3] * 8, "z": [2.3] * 8}), "pose", 0.95
    )
    assert (answer["method"], answer["is_better"]) == ("orb", False)
    assert answer["held_out"][0]["method"] == "sift"
    assert "no better than SIFT at 0.8" in answer["text"]


@pytest.mark.parametrize(("correct", "is_better"), [(300, False), (700, True)])
def test_for_precision_the_rival_is_sift_tuned_to_the_target(correct, is_better):
    sift = rows(
        "sift", {name: [[[500, 10, 900], [800, 200, 900]]] * 4 for name in "xy"}, (0.6, 0.8)
    )
    orb = rows("orb", {name: [[correct, 3, 900]] * 4 for name in "xy"})
    answer = recommend(sift + orb, "precision", 0.95)
    assert (answer["method"], answer["is_better"]) == ("orb" if is_better else "sift", is_better)
    assert (answer["tuned"]["threshold"], answer["tuned"]["quality"]) == (0.6, 500)


def test_the_worst_pairs_stand_beside_the_mean():
    answer = recommend(rows("sift", {"x": [1, np.inf, 2], "y": [9, 1, 0.5]}), "pose", 0.95)
    assert "worst on x 1 (no pose), y 0 (9.0°), x 2 (2.0°)" in answer["text"]


@pytest.mark.parametrize(("aim", "failure"), [("pose", np.inf), ("precision", [2, 90, 2])])
def test_where_every_pair_fails_nothing_is_recommended(aim, failure):
    failures = {name: [failure] * 3 for name in "xy"}
    answer = recommend(rows("sift", failures) + rows("orb", failures), aim, 0.95)
    assert (answer["method"], answer["threshold"]) == (None, None)
    assert re.match("(?s)Nothing worked.* try ", answer["text"])


@pytest.fixture(scope="module")
def shifts(scene, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shifts")
    for n in range(4):
        Image.fromarray(scene[9 * n :, 20 * n :][:200, :260]).save(folder / f"img{n + 1}.png")
        np.savetxt(folder / f"H1to{n + 1}p", [[1, 0, -20 * n], [0, 1, -9 * n], [0, 0, 1]])
    (folder / "H1to1p").unlink()
    return folder


@pytest.mark.parametrize(
    ("pairs", "wanted"),
    [
        ("first", [(1, 2), (1, 3), (1, 4)]),
        ("consecutive", [(1, 2), (2, 3), (3, 4)]),
        ("all", list(itertools.combinations(range(1, 5), 2))),
    ],
)
def test_pairs_are_chosen_and_each_photo_is_extracted_once(shifts, pairs, wanted):
    calls = []

    def mine(rgb):
        calls.append(1)
        return cv2.SIFT.create().detectAndCompute(rgb, None)

    report = benchmark(shifts, pairs=pairs, method=mine, aim="homography")
    assert [(each["a"], each["b"]) for each in report.pairs] == wanted
    assert all(each["precision"] > 0.95 for each in report.pairs)
    assert len(calls) == 4
    assert report.recommendation()["quality"] > 0.9


def test_the_report_gives_one_answer(shifts, featcore):
    out = featcore("benchmark", shifts, "--method", "orb")[1]
    assert len(re.findall(r"For 95% precision, ", out)) == 1
    report = benchmark(shifts, method="orb")
    assert repr(report) == "<Report on 3 pairs (0 more left out): orb>"


def test_a_method_called_sift_is_not_the_textbook(shifts):
    usual = benchmark(shifts).recommendation()["textbook"]["quality"]
    for options in (
        {"methods": {"sift": "harris-window"}},
        {"parameters": {"sift.threshold": 0.1}},
    ):
        assert benchmark(shifts, **options).recommendation()["textbook"]["quality"] == usual


def faint_sift(rgb):
    return cv2.SIFT.create(contrastThreshold=0.001, edgeThreshold=50).detectAndCompute(rgb, None)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "rootsift", "scores": ["consistency"], "parameters": {"sift.threshold": 0.01}},
        {"method": "orb", "mask": "0,0,250,0,200,190,0,190", "max_keypoints": 900},
        {"method": cv2.ORB.create(3000, 1.1)},
        {"method": faint_sift, "distinct": True},
        {"matches": "matches"},
    ],
    ids=["consistency", "mask", "Feature2D", "function", "files"],
)
def test_every_recommendation_has_code_that_gives_its_matches(
    shifts, tmp_path, monkeypatch, options
):
    monkeypatch.chdir(tmp_path)
    for name, copy in (("img1.png", "a.jpg"), ("img2.png", "b.jpg")):
        shutil.copy(shifts / name, copy)
    (tmp_path / "pairs.txt").write_text("img1 img2\n")
    (tmp_path / "matches").mkdir()
    xy = np.random.default_rng(0).uniform(30, 190, (2000, 2))
    np.savez("matches/img1_img2.npz", mkpts0=xy, mkpts1=xy - (20, 9), mconf=np.ones(2000))
    answer = benchmark(
        shifts, pairs="pairs.txt", aim="f1" if "matches" in options else None, **options
    ).recommendation()
    assert "sift" not in answer["method"].split()
    exec(answer["code"], found := {})
    is_right = np.hypot(*(found["points_a"] - found["points_b"] - (20, 9)).T) <= 3
    if "matches" in options:
        assert is_right.sum() == len(is_right) == 2000
    else:
        assert is_right.sum() == pytest.approx(answer["quality"], abs=1)


def test_an_aim_that_no_key_can_judge_is_said_so(shifts, featcore):
    assert "no pair's key has cameras" in featcore("benchmark", shifts, "--aim", "pose")[1]


@pytest.mark.parametrize("method", ["sift", "rootsift", "orb"])
@pytest.mark.parametrize("options", [{}, {"mutual": True, "max_size": 330, "max_keypoints": 300}])
def test_the_plain_code_gives_the_same_matches(planar, tmp_path, monkeypatch, method, options):
    for source, name in zip(planar, ("a.jpg", "b.jpg"), strict=False):
        shutil.copy(source, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    result = match_pair("a.jpg", "b.jpg", key="none", method=method, threshold=0.85, **options)
    code, found = plain_code(result.evaluation.method, result.evaluation.settings, 0.85), {}
    exec(code, found)
    ours, theirs = np.hstack(result.kept_points), np.hstack([found["points_a"], found["points_b"]])
    assert "featcore" not in code
    assert len(ours) > 50
    assert_same_matches(ours, theirs)
