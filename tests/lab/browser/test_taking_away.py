"""Files, links and code equal the screen, however soon after an input they are taken."""

import csv
import random
import shutil
from pathlib import Path
from urllib.parse import urlencode

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from featcore import match_pair

pytestmark = pytest.mark.slow


def kept_in_csv(lab):
    with Path(lab.download("Matches as CSV")).open(newline="") as file:
        return sum(row["kept"] == "1" for row in csv.DictReader(file))


def run_the_code(lab):
    names = {}
    exec(Path(lab.download("Download the Python code")).read_text(), names)
    return names["result"]


def test_downloads_and_the_link_need_no_pause(visit, motorcycle, tmp_path):
    def result(**options):
        return match_pair(motorcycle.a, motorcycle.b, key=motorcycle.key, **options)

    lab = visit()
    lab.exact.fill("0.5")
    assert kept_in_csv(lab) == result(threshold=0.5).kept
    lab.page.get_by_text("Cross-check", exact=True).click()
    assert kept_in_csv(lab) == result(threshold=0.5, mutual=True).kept
    lab.page.mouse.click(*lab.spot(lab.slider, 0.85))
    assert kept_in_csv(lab) == int(lab["kept"].inner_text())
    lab.slider.press("ArrowLeft")
    assert kept_in_csv(lab) == int(lab["kept"].inner_text())

    lab.exact.fill("0.61")
    lab.page.get_by_role("button", name="Share").click()
    assert "0.61" in lab.page.get_by_label("A link to this view").input_value()
    lab.page.keyboard.press("Escape")
    lab.exact.fill("0.7")
    saved = shutil.copy(lab.download("Offline lab"), tmp_path / "lab.html")
    offline = visit("", url=saved.as_uri(), ready=".barlayer", offline=True)
    offline.expect_counts(result(threshold=0.7, mutual=True))
    expect(offline.page.locator("body")).to_contain_text("Filters: cross-check")


def test_a_name_typed_a_moment_ago_is_in_the_answers(visit):
    lab = visit("/exercises")
    lab.page.locator("[data-testid=stRadio]").get_by_text("Flat").click()
    lab.page.get_by_role("button", name="Check").click()
    expect(lab.page.get_by_text("Download my answers (1)")).to_be_visible()
    for name in ("Ada", "Grace", "Zoë"):
        lab.page.get_by_label("Your name").fill(name)
        assert f"\n{name}," in Path(lab.download("Download my answers")).read_text("utf-8")


def test_the_fitted_matrix_downloads(visit, planar):
    lab = visit("/geometry")
    lab.upload("drop in both", *planar[:2])
    expect(lab.page.locator(".mosaic img")).to_have_count(1)
    fitted, true = np.loadtxt(lab.download("Download the matrix")), np.loadtxt(planar[2])
    np.testing.assert_allclose(fitted, true / true[2, 2], rtol=0.02, atol=0.5)


@pytest.mark.parametrize("seed", range(6))
def test_the_code_gives_the_page_s_counts(visit, planar, seed, tmp_path, monkeypatch):
    choose = random.Random(seed).choice
    settings = {
        "method": choose(["sift", "orb", "harris-mops"]),
        "score": choose(["ratio", "distance", "consistency"]),
        "mutual": choose(["on", "off"]),
        "max_size": choose([320, 400, 1280]),
        "tolerance": choose([2, 3, 5]),
        "warp.rotation": choose([10, 40]),
    }
    lab = visit("/photos?" + urlencode(settings))
    if seed % 2:
        for folder, photo in zip(("first", "second"), planar, strict=False):
            (tmp_path / folder).mkdir()
            shutil.copy(photo, tmp_path / folder / "photo.png")
        monkeypatch.chdir(tmp_path)
        lab.upload("drop in both", "first/photo.png", "second/photo.png")
        expect(lab["key-kind"]).to_have_text("Estimated homography key")
    if choose([True, False]):
        lab.page.get_by_text("Swap A and B").click()
        lab.wait_until_idle()
    if choose([True, False]):
        lab.choose("Answer key", "A warp of one photo")
        lab.wait_until_idle()
    lab.go_to("Matching")
    lab.wait_until_idle()
    lab.expect_counts(run_the_code(lab))


def test_own_features_follow_a_swap_a_reload_and_the_code(visit, planar, monkeypatch):
    a, b, _ = planar
    monkeypatch.chdir(a.parent)
    arrays = {}
    for side, path in zip("ab", (a, b), strict=True):
        points, rows = cv2.ORB.create().detectAndCompute(cv2.imread(path, 0), None)
        arrays |= {f"keypoints_{side}": cv2.KeyPoint.convert(points), f"descriptors_{side}": rows}
    np.savez("both.npz", **arrays)
    lab = visit("/photos")
    lab.upload("drop in both", a, b)
    expect(lab["key-kind"]).to_have_text("Estimated homography key")
    lab.go_to("Matching")
    lab.page.get_by_text("Your own features").click()
    lab.upload("Keypoints and descriptors", "both.npz")
    lab.expect_counts(match_pair(a, b, features="both.npz"))
    lab.go_to("Photos")
    lab.page.get_by_text("Swap A and B").click()
    expect(lab.page.get_by_text("A: b.png")).to_be_visible()
    lab.go_to("Matching")
    lab.wait_until_idle()
    lab.page.reload()
    lab.expect_counts(match_pair(b, a, features="both.npz", swap_features=True))
    lab.expect_counts(run_the_code(lab))
