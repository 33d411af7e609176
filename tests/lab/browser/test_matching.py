import csv
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.lab import serve
from featcore import match_pair


@pytest.fixture(scope="module")
def python(motorcycle):
    def run(**options):
        return match_pair(motorcycle.a.pixels, motorcycle.b.pixels, key=motorcycle.key, **options)

    return run


def test_every_view_follows_the_drag_without_the_server(visit, python):
    lab, evaluation = visit(), python().evaluation
    lab.expect_counts(evaluation.at(0.75))
    lab.page.wait_for_selector(".barlayer")
    session = lab.page.context.new_cdp_session(lab.page)
    session.send("Network.enable")
    sent, seen = [], []
    session.on("Network.webSocketFrameSent", sent.append)
    lab.page.mouse.move(*lab.spot(lab.slider, 0.75))
    lab.page.mouse.down()
    for place in (0.3, 0.62, 0.9, 1.0):
        lab.page.mouse.move(*lab.spot(lab.slider, place), steps=3)
        result = evaluation.at(float(lab.slider.input_value()))
        lab.expect_counts(result)
        expect(lab["precision"]).to_have_text(f"{result.precision:.1%}")
        expect(lab["lost"]).to_have_text(str(result.lost))
        expect(lab["filters"].locator("td").first).to_have_text(str(result.kept))
        boxes = [lab.page.locator(each).bounding_box() for each in (".veil", ".marker")]
        seen.append((lab.drawing(), boxes[0]["x"], boxes[1]["y"]))
    assert result.kept == result.keypoints_a
    assert all(len(set(views)) == 4 for views in zip(*seen, strict=True))
    assert not sent


def test_the_first_screen_needs_no_scrolling(visit, python):
    lab = visit()
    expect(lab["auc"]).to_contain_text(f"AUC {python().roc_auc:.3f}")
    for selector in (
        ".tiles",
        "[data-slider]",
        "[data-chart=histogram]",
        "[data-chart=roc]",
        ".stage",
    ):
        expect(lab.page.locator(selector)).to_be_in_viewport(ratio=1)


def test_keyboard_and_exact_values(visit, python):
    lab, evaluation = visit(), python().evaluation
    for _ in range(10):
        lab.slider.press("ArrowRight")
    expect(lab.page).to_have_url(re.compile(r"threshold.ratio=0.8$"))
    lab.expect_counts(evaluation.at(0.8))
    lab.type_threshold("0,6123")
    lab.expect_counts(evaluation.at(0.6123))
    lab.type_threshold("7")
    assert "from 0 to 1" in lab.exact.evaluate("input => input.validationMessage")
    lab.expect_counts(evaluation.at(0.6123))


def test_touch_on_a_phone(visit, python):
    lab = visit(size=(390, 800), has_touch=True, is_mobile=True)
    lab.page.touchscreen.tap(*lab.spot(lab.slider, 0.4))
    assert float(lab.slider.input_value()) == pytest.approx(0.4, abs=0.03)
    lab.expect_counts(python(threshold=float(lab.slider.input_value())))
    lab.page.touchscreen.tap(*lab.spot(lab.page.locator(".stage"), 0.5, 0.25))
    expect(lab["verdict"]).to_be_visible()
    assert lab.page.locator(".featcore").evaluate("view => view.scrollWidth") <= 390


@pytest.mark.slow
def test_a_swipe_over_the_histogram_scrolls_and_leaves_the_threshold(visit):
    lab = visit("/matching?threshold=0.6", size=(390, 800), has_touch=True, is_mobile=True)
    x, y = lab.spot(lab.page.locator(".draggable"), 0.2)
    session = lab.page.context.new_cdp_session(lab.page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 20, "touchEnd"]):
        points = [{"x": x + step / 4, "y": y - 8 * step}] * (kind != "touchEnd")
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(lab.page.get_by_role("heading", level=1)).not_to_be_in_viewport()
    expect(lab.exact).to_have_value("0.6")


def test_a_tap_shows_that_match(visit, python, motorcycle):
    evaluation = python(distinct=True).evaluation
    lab = visit("/?distinct=on")
    xy = evaluation.matches.xy_a
    room = np.sort(np.linalg.norm(xy[:, None] - xy, axis=2), axis=1)[:, 1]
    row = room.argmax()
    lab.page.mouse.click(*lab.on_photo(0, xy[row], motorcycle.a.size))
    expect(lab["ratio"]).to_have_text(f"{evaluation.scores[row]:.3f}")
    expect(lab["d2"]).to_have_text(f"{evaluation.matches.neighbours.d2[row]:.1f}")
    expect(lab["verdict"]).to_contain_text(f"{evaluation.judgement.error[row]:.1f} px")
    expect(lab["verdict"]).to_contain_text("the limit of 3 px")
    lab.type_threshold(0)
    expect(lab["verdict"]).to_contain_text("rejected by the threshold")
    lab.type_threshold(1)
    expect(lab["verdict"]).to_contain_text(", kept")


@pytest.mark.slow
def test_zoom_pan_and_the_choice_of_matches(visit, python):
    lab, result = visit(), python()
    whole = lab.drawing(0)
    lab.page.mouse.move(*lab.spot(lab.page.locator(".stage"), 0.25))
    lab.page.mouse.wheel(0, -400)
    expect(lab.page.locator(".stage")).to_have_attribute("data-zoomed", "true")
    zoomed = lab.drawing(0)
    lab.page.locator(".stage").press("ArrowLeft")
    assert len({whole, zoomed, lab.drawing(0)}) == 3
    lab.page.get_by_label("Fit the photos").click()
    assert lab.drawing(0) == whole
    for label, count in (("Only incorrect", result.kept_incorrect), ("Only lost", result.lost)):
        lab.page.get_by_label(label).check()
        expect(lab.page.locator("[data-drawn]")).to_contain_text(f"{count} matches")


def test_switches_and_the_download(visit, python):
    lab = visit()
    lab.page.get_by_text("Cross-check", exact=True).click()
    lab.expect_counts(python(mutual=True))
    lab.choose("Score", "Distance")
    lab.expect_counts(python(mutual=True, score="distance"))
    lab.type_threshold(150)
    expect(lab.page).to_have_url(re.compile("=150"))
    rows = csv.DictReader(lab.download("Matches as CSV").read_text().splitlines())
    expected = python(mutual=True, score="distance", threshold=150)
    assert sum(row["kept"] == "1" for row in rows) == expected.kept


@pytest.mark.slow
def test_choices_survive_page_changes(visit, python):
    lab, expected = visit(), python(method="orb", threshold=0.85)
    lab.choose("Method", "ORB")
    lab.expect_counts(python(method="orb"))
    lab.type_threshold(0.85)
    lab.go_to("ROC")
    expect(lab["curves"].locator("tbody tr")).to_have_count(6)
    lab.expect_counts(expected)
    lab.go_to("Matching")
    expect(lab["lost"]).to_have_text(str(expected.lost))
    expect(lab.page).to_have_url(re.compile(r"/\?method=orb&threshold.ratio=0.85$"))


@pytest.mark.slow
def test_a_deep_link_as_the_first_request_under_a_sub_path(visit, python):
    with serve("--server.baseUrlPath=lab") as fresh:
        lab = visit("/lab/roc?threshold.ratio=0.6&tolerance=2", url=fresh.url)
        result = python(threshold=0.6, tolerance=2)
        lab.expect_counts(result)
        expect(lab["curves"].locator("tbody tr").first).to_contain_text(f"{result.roc_auc:.3f}")
        before = lab.page.locator(".marker").first.bounding_box()
        lab.type_threshold(0.9)
        lab.expect_counts(result.evaluation.at(0.9))
        assert lab.page.locator(".marker").first.bounding_box()["x"] > before["x"]


def test_a_photo_without_keypoints_gets_a_message(visit):
    lab = visit(
        "/?sample=repeated&method=sift%2Borb&sift.threshold=0.2&sift.edge=2&max_size=160",
        ready=".intro",
    )
    expect(lab.page.get_by_text("finds no usable keypoints")).to_be_visible()


@pytest.mark.slow
def test_a_view_that_was_shown_before_needs_no_server(visit, python):
    lab, frames = visit(), []
    lab.wait_until_idle()
    lab.choose("Method", "ORB")
    lab.expect_counts(python(method="orb"))
    lab.type_threshold(0.6)
    lab.wait_until_idle()
    session = lab.page.context.new_cdp_session(lab.page)
    session.send("Network.enable")
    session.on(
        "Network.webSocketFrameReceived", lambda e: frames.append(e["response"]["payloadData"])
    )
    lab.choose("Method", "SIFT")
    lab.expect_counts(python(threshold=0.6))
    lab.wait_until_idle()
    assert 0 < sum(map(len, frames)) < 50_000

    lab.page.evaluate("() => { WebSocket.prototype.send = () => {}; }")
    lab.choose("Method", "ORB")
    assert lab["kept"].inner_text() == str(python(method="orb", threshold=0.6).kept)
