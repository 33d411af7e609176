import itertools
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from featcore import benchmark, match_pair
from featcore.evaluation.benchmark.measuring import Row
from featcore.evaluation.benchmark.plain_code import plain_code
from featcore.evaluation.benchmark.recommendation import recommend
from tests.scenes import assert_same_matches


def rows(method, errors, threshold=0.8):
    """From pose errors by sequence."""
    return [
        Row(
            {"method": method, "score": "ratio", "sequence": name, "seconds": 1},
            None,
            False,
            {(threshold, False): (error,)},
        )
        for name, own in errors.items()
        for error in own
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
