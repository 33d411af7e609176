"""Own matches, cameras, regions and the notebook's view, in a browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.lab import serve
from featcore import match_pair


@pytest.mark.slow
def test_the_slider_cuts_a_confidence_from_above(visit, planar, tmp_path):
    found = match_pair(*planar[:2], key="none", threshold=1)
    path, confidence = tmp_path / "m.npz", np.linspace(40, -10, found.kept)
    np.savez(
        path,
        keypoints0=found.kept_points[0],
        keypoints1=found.kept_points[1],
        confidence=confidence,
    )
    lab = visit()
    lab.upload("drop in both", *planar[:2])
    expect(lab["key-kind"]).to_contain_text("Estimated")
    lab.page.get_by_text("Your own features or matches").click()
    lab.upload("Matched points", path)
    result = match_pair(*planar[:2], matches=path)
    expect(lab["kept"]).to_have_text(str(found.kept))
    lab.type_threshold(12.5)
    lab.expect_counts(result.evaluation.at(12.5))
    expect(lab["kept"]).to_have_text(str((confidence > 12.5).sum()))
    expect(lab["recipe"].first).to_contain_text("--matches m.npz")
    lab.wait_until_idle()
    lab.page.reload()
    lab.expect_counts(result.evaluation.at(12.5))
    for page in ("ROC", "Geometry"):
        lab.go_to(page)
        lab.expect_counts(result.evaluation.at(12.5))


@pytest.mark.slow
def test_on_a_hard_pair_own_matches_make_the_key_for_every_method(visit, data):
    a, b, matches = (data / "hard/berlin" / each for each in ("a.jpg", "b.jpg", "lightglue.npz"))
    lab, result = visit(), match_pair(a, b, matches=matches)
    lab.upload("drop in both", a, b)
    expect(lab.page.locator("#verdicts")).to_contain_text("A learned matcher may find one")
    lab.page.get_by_text("Your own features or matches").click()
    lab.upload("Matched points", matches)
    lab.expect_counts(result)
    lab.choose("Method", "SIFT")
    lab.expect_counts(match_pair(a, b, key=result.key))
    expect(lab["recipe"].first).to_contain_text("--key key.json")


@pytest.mark.slow
def test_a_drawn_region_limits_the_keypoints_and_is_in_the_code(visit, motorcycle):
    lab = visit("/photos?check=region")
    for corner in ((100, 100), (500, 100), (300, 400)):
        lab.page.mouse.click(*lab.on_photo(0, corner, motorcycle.a.size))
    expect(lab["region"]).to_contain_text("A: inside 3 corners. B: the whole photo.")
    lab.wait_until_idle()
    lab.go_to("Matching")
    expect(lab["recipe"]).to_contain_text("mask_a=")
    ran = {}
    exec(lab["recipe"].inner_text(), ran)
    lab.expect_counts(ran["result"])
    assert 50 < ran["result"].kept < 500
    assert lab.download("COLMAP database").read_bytes().startswith(b"SQLite")


def test_a_result_is_a_live_lab_in_a_notebook(visit, planar):
    result, lab = (
        match_pair(*planar[:2], key=planar[2]),
        visit("about:blank", url=" ", ready="html"),
    )
    lab.page.set_content(result._repr_html_())
    frame = lab.page.frame_locator("iframe")
    frame.get_by_role("slider", name="Threshold").fill("0.5")
    expect(frame.get_by_test_id("kept")).to_have_text(str(result.evaluation.at(0.5).kept))


@pytest.mark.slow
def test_a_reconstruction_is_judged_by_pose(visit, data):
    scene = data / "scenes/sceaux"
    photos, lab = (
        sorted((scene / "images").iterdir())[:3],
        visit("/benchmark?set=uploads&methods=sift&scores=ratio&pairs=all", ready="h1"),
    )
    lab.upload("any cameras", *photos, *(scene / "colmap").iterdir())
    expect(
        lab.page.get_by_text("with cameras.txt and images.txt").or_(
            lab.page.get_by_text("with images.txt and cameras.txt")
        )
    ).to_be_visible()
    lab.page.get_by_role("button", name="Run the benchmark").click()
    expect(lab["answer"]).to_contain_text("pose AUC at 5° of 0.9", timeout=60_000)
    lab["pairs"].get_by_role("button", name="Open").last.click()
    result = match_pair(*photos[1:], key=scene / "colmap")
    lab.expect_counts(result)
    lab.go_to("Geometry")
    expect(lab["pose-error"]).to_contain_text(str(result.pose))
    expect(lab.page.locator("[data-chart=pose] .point").first).to_be_attached()


@pytest.mark.slow
def test_a_network_is_offered_once_the_host_has_its_weights(visit, data, monkeypatch, motorcycle):
    pytest.importorskip("kornia")
    expect(
        visit("/?method=xfeat", ready="h1").page.get_by_text("not set up on this server")
    ).to_be_visible()
    monkeypatch.delenv("FEATCORE_WEIGHTS")
    monkeypatch.setenv("TORCH_HOME", str(data / "models"))
    with serve() as server:
        lab = visit(url=server.url)
        lab.choose("Method", "ALIKED")
        lab.expect_counts(
            match_pair(motorcycle.a, motorcycle.b, key=motorcycle.key, method="aliked")
        )
        lab.go_to("Detection")
        lab.page.locator(".extra").scroll_into_view_if_needed()
        expect(lab.page.get_by_role("rowheader", name="ALIKED")).to_be_visible()
