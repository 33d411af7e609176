import shlex

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from featcore import advise, match_pair

pytestmark = pytest.mark.slow


def test_advice_applies_in_one_click_and_the_code_reproduces_it(visit, motorcycle):
    lab = visit("/?score=consistency&mutual=on&sift.edge=8")
    options = {"score": "consistency", "mutual": True, "parameters": {"sift.edge": 8}}
    evaluation = match_pair(motorcycle.a, motorcycle.b, key=motorcycle.key, **options).evaluation
    lab["apply-advice"].click()
    expected = evaluation.at(advise(evaluation).threshold)
    lab.expect_counts(expected)
    names = {}
    exec(lab["recipe"].inner_text(), names)
    assert names["result"].summary() == expected.summary()

    kept_wrong = lab["causes"].locator("tbody td:last-child").all_inner_texts()
    assert sum(map(int, kept_wrong)) == expected.kept_incorrect
    lab.page.get_by_label("Only incorrect").check()
    lab.page.get_by_label("Next match").click()
    expect(lab["verdict"]).to_contain_text("Incorrect, kept.")
    lab.type_threshold(0.2)
    expect(lab["remedy"].locator("visible=true")).to_contain_text("Improve the filter")


def test_own_features_become_a_method(visit, planar, tmp_path, featcore, monkeypatch):
    a, b, _ = planar
    found = [cv2.ORB.create().detectAndCompute(cv2.imread(path, 0), None) for path in (a, b)]
    arrays = {f"descriptors{n}": rows for n, (_, rows) in enumerate(found)}
    arrays |= {f"keypoints{n}": cv2.KeyPoint.convert(points) for n, (points, _) in enumerate(found)}
    np.savez(a.with_name("my features.npz"), **arrays)
    expected = match_pair(a, b, features=a.with_name("my features.npz"))

    lab = visit()
    lab.upload("drop in both", a, b)
    expect(lab["key-kind"]).to_have_text("Estimated homography key")
    lab.page.get_by_text("Your own features").click()
    lab.upload("Keypoints and descriptors", a.with_name("my features.npz"))
    lab.expect_counts(expected)
    monkeypatch.chdir(a.parent)
    assert (
        f"{expected.kept}: {expected.kept_correct} correct"
        in featcore(*shlex.split(lab["recipe"].first.inner_text())[1:])[1]
    )
    lab.go_to("ROC")
    expect(lab["curves"].locator("tbody th").first).to_have_text("Your features, ratio")
    lab.go_to("Geometry")
    expect(lab["fit"]).to_contain_text(f"inliers of {expected.kept}")
    expect(lab.page.locator("[data-chart=errors] .scatterlayer")).to_be_attached()


def test_a_benchmark_row_opens_in_the_lab(visit, planar):
    a, b, key = planar
    lab = visit("/benchmark?set=uploads&methods=sift,orb&scores=ratio", ready=".intro")
    lab.upload("any cameras", a, key, b)
    expect(lab.page.get_by_text("Cannot use key.txt")).to_be_visible()
    lab.page.get_by_role("button", name="Run the benchmark").click()
    expect(lab["overall"].locator("tbody tr")).to_have_count(2)
    assert len(lab.download("Results as CSV").read_text().splitlines()) == 3
    lab["pairs"].get_by_role("button", name="Open").last.click()
    lab.expect_counts(match_pair(a, b, method="orb"))


def test_swapped_feature_files_are_mended_in_a_click_and_the_metric_follows(
    visit, planar, tmp_path
):
    files = [tmp_path / "query.npz", tmp_path / "db.npz"]
    for photo, file in zip(planar, files, strict=False):
        points, rows = cv2.ORB.create().detectAndCompute(cv2.imread(photo, 0), None)
        np.savez(file, keypoints=cv2.KeyPoint.convert(points), descriptors=rows.astype("f4"))
    lab = visit()
    lab.upload("drop in both", *planar[:2])
    expect(lab["key-kind"]).to_have_text("Estimated homography key")
    lab.page.get_by_text("Your own features").click()
    lab.upload("Keypoints and descriptors", *files)
    lab.page.get_by_role("button", name="Swap the files").click()
    lab.expect_counts(match_pair(*planar[:2], features=files))
    expect(lab["stSidebar"].get_by_text("Compared by")).to_contain_text("Hamming")
    lab.wait_until_idle()
    lab.choose("Metric", "euclidean")
    lab.expect_counts(match_pair(*planar[:2], features=files, metric="euclidean"))
