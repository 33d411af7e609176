import csv
import shutil
from dataclasses import replace

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from benchmarks.lab import serve
from featcore import advise, match_pair
from featcore.images.photo import load_photo
from featcore.lab.live.offline import offline_lab


def counts(lab):
    return [lab[name].inner_text() for name in ("kept", "kept-correct", "kept-incorrect")]


@pytest.mark.slow
def test_a_link_and_an_export_show_the_counts_of_their_page(visit, tmp_path):
    lab = visit("/?sample=overlap&method=harris-mops&mops.blur=off&score=distance&mutual=on")
    lab.type_threshold(3.21)
    lab.page.wait_for_url("**/*3.21")
    lab.page.get_by_role("button", name="Share").click()
    expect(
        lab.page.get_by_text("Uploaded photos, keys, features and worksheets are not")
    ).to_be_visible()
    link = lab.page.get_by_label("A link to this view").input_value()
    lab.page.keyboard.press("Escape")
    with serve() as fresh:
        assert counts(visit("/?" + link.partition("?")[2], url=fresh.url)) == counts(lab)

    saved = shutil.copy(lab.download("Offline lab"), tmp_path / "lab.html")
    offline = visit("", url=saved.as_uri(), ready=".barlayer", offline=True)
    assert counts(offline) == counts(lab)
    offline.type_threshold(2)
    lab.type_threshold(2)
    expect(offline["kept"]).not_to_have_text("0")
    offline.drawing(), lab.drawing()
    assert counts(offline) == counts(lab)


def test_an_export_keeps_names_as_text_and_drops_exif(visit, planar, tmp_path):
    a, exif = tmp_path / "a.jpg", Image.Exif()
    exif[0x010F] = "SecretCameraMaker"
    Image.open(planar[0]).save(a, exif=exif)
    a = replace(load_photo(a), name="<img src=x onerror=alert(1)><!--.jpg")
    result = match_pair(a, planar[1], threshold=0.6)
    (tmp_path / "lab.html").write_text(offline_lab(result, advise(result)), "utf-8")
    lab = visit("", url=(tmp_path / "lab.html").as_uri(), ready=".barlayer", offline=True)
    lab.expect_counts(match_pair(a, planar[1], threshold=0.6))
    expect(lab.page.locator("footer")).to_contain_text(a.name)
    photo = lab.page.evaluate("atob(JSON.parse(content.textContent).urls[0].split(',')[1])")
    assert "JFIF" in photo
    assert "Exif" not in photo
    lab.page.get_by_label("Projector").check()
    lab.expect_counts(match_pair(a, planar[1], threshold=0.6))


def test_bad_values_in_a_link_fall_back_with_a_notice(visit, motorcycle):
    lab = visit("/?max_keypoints=999999999&threshold=7&sample=/etc/passwd")
    expect(lab.page.get_by_text("Part of the link was ignored")).to_have_count(3)
    lab.expect_counts(match_pair(motorcycle.a, motorcycle.b, key=motorcycle.key))


@pytest.mark.slow
def test_projector_mode_enlarges_type_and_lines(visit):
    lab = visit(ready=".barlayer")
    expect(lab.page.locator(".featcore")).to_have_css("font-size", "14px")
    lab.page.get_by_role("button", name="Projector").click()
    expect(lab.page.locator("[data-chart=roc] .js-line").last).to_have_css("stroke-width", "4.4px")
    expect(lab.page.locator(".featcore")).to_have_css("font-size", "18.9px")
    expect(lab.page.locator(".stage")).to_be_in_viewport(ratio=1)


@pytest.mark.slow
def test_a_student_works_through_an_instructor_s_worksheet(visit, tmp_path, motorcycle):
    note = "**bold** <b>tag</b> ![x](http://127.0.0.1/x.png) :red[x] $x$"
    sheet = f'title = "Week 3"\n[[exercise]]\nkind = "loosen"\nnote = "{note}"\n'
    sheet += '[[exercise]]\nkind = "apply-the-test"'
    (tmp_path / "sheet.toml").write_text(sheet)
    evaluation = match_pair(motorcycle.a, motorcycle.b, key=motorcycle.key).evaluation
    lab = visit("/exercises")
    lab.page.get_by_text("For instructors").click()
    lab.upload("A worksheet", tmp_path / "sheet.toml")
    assert lab.page.get_by_text("**bold**").inner_text().replace("\u2060", "") == note
    lab.page.get_by_label("Your prediction").fill(
        str(evaluation.at(0.8).kept_correct - evaluation.at(0.75).kept_correct)
    )
    lab.page.get_by_role("button", name="Check").click()
    expect(lab.page.get_by_text("Right. You said")).to_be_visible()
    lab.page.get_by_role("button", name="Next exercise").click()
    lab.page.get_by_text("Keeps it").click()
    lab.page.get_by_role("button", name="Check").click()
    expect(lab.page.get_by_text("Not quite")).to_be_visible()
    lab.page.get_by_role("button", name="See for yourself").click()
    expect(lab.slider).to_be_visible()
    lab.go_to("Exercises")
    rows = csv.DictReader(lab.download("my answers (2)").read_text("utf-8-sig").splitlines())
    assert [(row["worksheet"], row["mark"]) for row in rows] == [
        ("Week 3", "right"),
        ("Week 3", "wrong"),
    ]
    lab.page.get_by_text("For instructors").click()
    lab.page.get_by_role("button", name="Remove sheet").click()
    expect(lab["stMain"]).not_to_contain_text("Week 3")
    expect(lab.page.get_by_role("button", name="my answers (2)")).to_be_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.slow
def test_our_markup_has_no_serious_accessibility_findings(visit, scheme):
    lab, findings = visit("/?sample=turned", color_scheme=scheme), []
    for title in (
        "Photos",
        "Detection",
        "Descriptors",
        "Matching",
        "ROC",
        "Geometry",
        "Benchmark",
        "Exercises",
    ):
        lab.go_to(title)
        if title == "Benchmark":
            lab.page.get_by_role("button", name="Run the benchmark").click()
        lab.wait_until_idle()
        found = (
            Axe()
            .run(lab.page, {"include": [[".featcore"], [".featcore-bar"], [".intro"]]})
            .response
        )
        findings += [
            (title, each["id"], each["nodes"][0]["html"])
            for each in found["violations"]
            if each["impact"] in ("serious", "critical")
        ]
    assert findings == []


def test_uploads_past_the_server_s_total_are_refused_unread(browser):
    with serve(env={"FEATCORE_MEMORY_MB": "4"}) as server:
        address = f"{server.url}/_stcore/upload_file/session/file"
        assert httpx.put(address, content=bytes(1_100_000), trust_env=False).status_code == 503
