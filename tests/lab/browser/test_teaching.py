import re

import numpy as np
import pytest
from playwright.sync_api import expect

from featcore import match_pair
from featcore.features.detectors.harris import HarrisDetector


@pytest.mark.slow
def test_the_detection_threshold_is_live_and_carries_over(visit, motorcycle):
    lab = visit("/detection?method=harris-window")
    lab.page.mouse.move(*lab.spot(lab.slider, 0.4))
    lab.page.mouse.down()
    lab.page.mouse.move(*lab.spot(lab.slider, 0.7), steps=4)
    threshold = float(lab.exact.input_value())
    expect(lab["kept"]).to_have_text(str(len(HarrisDetector(threshold).detect(motorcycle.a, 4000))))
    lab.page.mouse.up()
    expect(lab.page).to_have_url(re.compile(f"harris.threshold={threshold}"))
    lab.page.locator(".extra").scroll_into_view_if_needed()
    expect(lab["detectors"].locator("tbody tr").first).to_contain_text("SIFT")
    lab.go_to("Matching")
    options = {"method": "harris-window", "parameters": {"harris.threshold": threshold}}
    lab.expect_counts(
        match_pair(motorcycle.a.pixels, motorcycle.b.pixels, key=motorcycle.key, **options)
    )


@pytest.mark.slow
def test_adaptive_suppression_refills_the_budget(visit):
    lab = visit("/detection?method=mops&max_keypoints=300")
    expect(lab["kept"]).to_have_text("300")
    lab.type_threshold(0.1)
    expect(lab.page).to_have_url(re.compile("multiscale.threshold=0.1"))
    expect(lab["kept"]).to_have_text("300")


@pytest.mark.slow
def test_a_tapped_pixel_shows_its_eigenvalues(visit, motorcycle):
    lab = visit("/detection?method=harris-mops")
    lab.page.mouse.click(*lab.on_photo(1, (300, 220), motorcycle.b.size))
    expect(lab["pixel"]).to_contain_text("of B")
    x, y = map(int, re.findall(r"\d+", lab["pixel"].inner_text()))
    assert np.hypot(x - 300, y - 220) < 4
    xx, xy, yy = (entry[y, x] for entry in HarrisDetector().tensor(motorcycle.b.grey))
    smaller, larger = np.linalg.eigvalsh([[xx, xy], [xy, yy]])
    expect(lab["eigenvalues"]).to_have_text(f"{larger:.1f}, {smaller:.1f}")
    boundary = lab.page.locator(".boundary g")
    before = boundary.get_attribute("transform")
    lab.type_threshold(1)
    expect(lab["kind"]).to_have_text("Flat")
    expect(boundary).not_to_have_attribute("transform", before)


@pytest.mark.slow
def test_the_keyboard_picks_pixels(visit):
    lab = visit("/detection?method=harris-mops")
    stage = lab.page.locator(".stage")
    stage.press("Enter")
    expect(lab["pixel"]).to_have_text("Pixel (370, 250) of A")
    for key in ("ArrowRight", "Enter"):
        stage.press(key)
    expect(lab["pixel"]).to_have_text(re.compile(r"\(4[012]\d, 250\)"))
    for key in ("0", "+", "ArrowRight", "Enter"):
        stage.press(key)
    expect(lab["pixel"]).to_have_text(re.compile(r"\(39\d, 250\)"))


@pytest.mark.slow
def test_stages_change_the_picture(visit):
    lab, seen = visit("/detection?max_size=480"), set()
    for detector, stages in (
        ("SIFT", {"Difference of Gaussians": "Blobs", "Contrast and edge tests": "too faint"}),
        ("Harris", {"Ix": "slope", "Response": "positive", "Corner/edge/flat": "Every pixel"}),
    ):
        lab.choose("Detector", detector)
        for stage, caption in stages.items():
            lab.page.get_by_label(stage, exact=True).check()
            expect(lab.page.locator(".caption")).to_contain_text(caption)
            lab.page.wait_for_timeout(300)
            seen.add((lab.drawing(0), lab.drawing(1)))
    lab.type_threshold(0.01)
    assert len(seen | {(lab.drawing(0), lab.drawing(1))}) == 6


def test_a_tapped_keypoint_shows_its_descriptor(visit, motorcycle):
    lab = visit("/descriptors?method=harris-mops&max_keypoints=200")
    options = {"method": "harris-mops", "max_keypoints": 200}
    found = match_pair(
        motorcycle.a.pixels, motorcycle.b.pixels, key=motorcycle.key, **options
    ).evaluation
    row = np.flatnonzero(found.judgement.verdict == 0)[0]
    lab.page.mouse.click(*lab.on_photo(0, found.matches.xy_a[row], motorcycle.a.size))
    expect(lab["distance"].first).to_have_text(f"{found.matches.neighbours.d1[row]:.3f}")
    expect(lab["strip"].first.locator("figure")).to_have_count(4)
    lab.page.get_by_text("Normalisation", exact=True).click()
    expect(lab["strip"].first.locator("figure")).to_have_count(3)
    lab.page.locator(".extra").scroll_into_view_if_needed()
    expect(lab.page.locator(".small-charts .scatterlayer")).to_have_count(4)


@pytest.mark.slow
def test_one_click_shows_the_exercise_s_four_curves(visit):
    lab = visit("/roc?methods=orb")
    lab.page.get_by_role("button", name="four curves").click()
    names = [
        f"Harris + {each}, {score}"
        for each in ("window", "MOPS")
        for score in ("ratio", "relative")
    ]
    expect(lab["curves"].locator("tbody th")).to_have_text(names)
