"""What the pages teach, and what stays in view on small and large screens."""

import inspect
import textwrap
from urllib.parse import urljoin

import numpy as np
import pytest
from playwright.sync_api import expect

from featcore import match_pair
from featcore.matching.scores import ratio

PHONE = (390, 664)


def test_matching_opens_on_a_mistake_whose_numbers_fill_the_formula(visit, motorcycle):
    lab = visit()
    expect(lab["verdict"]).to_contain_text("Incorrect, kept. Partner detected")
    assert lab["source"].first.inner_text() == textwrap.dedent(inspect.getsource(ratio)).strip()
    found = match_pair(motorcycle.a, motorcycle.b, key=motorcycle.key, threshold=0.75).evaluation
    rows = found.ranking.kept_rows(0.75)
    crosses = found.matches.xy_a[rows[found.judgement.verdict[rows] == 1]]
    for xy in crosses[:12]:
        lab.page.mouse.click(*(lab.on_photo(0, xy, motorcycle.a.size) + np.array([2, -2])))
        lab.drawing()
        assert lab["verdict"].inner_text().startswith("Incorrect, kept")
        assert lab["worked"].inner_text() == lab["ratio"].inner_text()


@pytest.mark.slow
def test_a_descriptors_step_costs_matches_and_the_keypoint_stays(visit):
    lab = visit("/descriptors?sample=turned&method=harris-mops&max_keypoints=300")
    expect(lab["verdict"]).to_contain_text("Correct.")
    lab.page.get_by_text("Rotation", exact=True).click()
    expect(lab["before-after"]).to_contain_text("with yours")
    expect(lab["verdict"]).to_contain_text("Incorrect.")
    before, after = map(int, lab["before-after"].locator("b").all_inner_texts())
    assert after < before / 3


@pytest.mark.slow
@pytest.mark.parametrize("size", [PHONE, (1024, 1366)])
def test_no_page_is_empty_or_too_wide_and_charts_keep_their_shape(visit, size):
    lab = visit(size=size)
    for page in ("photos", "detection", "descriptors", "", "roc", "geometry", "benchmark"):
        lab.page.goto(urljoin(lab.page.url, f"/{page}"))
        lab.wait_until_idle()
        assert lab["stMain"].evaluate("e => e.scrollWidth <= e.clientWidth")
        assert not lab.page.locator("[data-panel]:empty").count()
        for chart in lab.page.locator("[data-chart]").all():
            assert chart.bounding_box()["height"] < 1.2 * chart.bounding_box()["width"]


@pytest.mark.slow
def test_a_phone_shows_the_photos_under_the_slider_and_then_the_answer(visit):
    lab = visit("/roc", size=PHONE, has_touch=True)
    lab["stExpandSidebarButton"].click()
    lab.go_to("Matching")
    expect(lab["stSidebar"]).to_have_attribute("data-collapsed", "true")
    lab.wait_until_idle()
    stage = lab.page.locator(".stage")
    expect(lab.slider).to_be_in_viewport()
    expect(stage).to_be_in_viewport(ratio=0.8)
    lab.page.touchscreen.tap(*lab.spot(stage, 0.25))
    expect(lab["verdict"]).to_be_in_viewport()


@pytest.mark.slow
def test_the_focus_stays_in_the_question(visit):
    lab = visit("/exercises?exercise=2")
    question = lab.page.locator(".st-key-question")
    question.locator("input").first.focus()
    lab.page.keyboard.type("5 ")
    question.get_by_role("button", name="Check").press("Enter")
    expect(question.get_by_role("button", name="Next exercise")).to_be_focused()
    lab.page.keyboard.press("Enter")
    expect(question.locator("input").first).to_be_focused()
