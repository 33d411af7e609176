import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.lab import free_port, serve
from featcore import match_pair

pytestmark = pytest.mark.slow

WORKSHEET = """format = 1
title = "Week 3"
[[exercise]]
kind = "first-incorrect"
[[exercise]]
kind = "question"
prompt = "Which is never the smaller?"
options = ["d1", "d2"]
answer = "d2"
[[exercise]]
kind = "question"
prompt = "R = det(M) -> why?\\nSay it in two lines."
[[exercise]]
kind = "question"
prompt = "Anything else?"
"""
# Going offline does not close a socket that is already open.
TRACK_SOCKET = """const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) { window.socket = this; send.call(this, data); };"""


def drop_out(lab):
    lab.page.context.set_offline(True)
    lab.page.evaluate("socket.close()")


def press(lab, name):
    lab.page.get_by_role("button", name=name, exact=True).click()


def start_the_benchmark(lab):
    """A page that is still drawing its charts can miss the whole of the progress bar."""
    expect(lab.page.locator(".js-plotly-plot").first).to_be_visible()
    lab.wait_until_idle()
    press(lab, "Run the benchmark")
    lab.page.wait_for_function(r"/\d+ of \d+ pairs/.test(document.body.innerText)")


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def do_the_worksheet(lab, planar, tmp_path):
    (tmp_path / "week.toml").write_text(WORKSHEET)
    lab.upload("drop in both", *planar[:2])
    expect(lab.page.get_by_text("B: b.png")).to_be_visible()
    lab.page.get_by_text("For instructors").click()
    lab.upload("A worksheet (TOML)", tmp_path / "week.toml")
    expect(lab.page.get_by_text("Week 3")).to_be_visible()
    lab.wait_until_idle()
    lab.page.get_by_label("Your name").fill("Zoë")
    lab.page.get_by_label("Your prediction").fill("0,8")
    press(lab, "Check")
    expect(lab.page.get_by_text("You said: 0.8.")).to_be_visible()
    press(lab, "Next exercise")
    lab.page.get_by_text("d2", exact=True).click()
    press(lab, "Check")
    press(lab, "Next exercise")
    expect(lab.page.get_by_text("R = det(M) -> why?")).to_be_visible()
    lab.page.get_by_label("Your answer", exact=True).fill("One\nTwo")
    press(lab, "Hand in")
    press(lab, "Next exercise")
    expect(lab.page.get_by_text("Anything else?")).to_be_visible()
    lab.page.get_by_label("Your answer", exact=True).fill("Half a thought")
    lab.wait_until_idle()


def expect_all_the_work(lab):
    expect(lab.page.get_by_label("Your answer", exact=True)).to_have_value("Half a thought")
    expect(lab.page.get_by_text("B: b.png")).to_be_visible()
    saved = lab.download("Download my answers (3)")
    assert [(row["student"], row["given"]) for row in rows(saved)] == [
        ("Zoë", given) for given in ("0.8", "d2", "One\nTwo")
    ]
    return saved


def test_a_student_s_work_survives_a_reload_an_outage_and_a_restart(visit, planar, tmp_path):
    port, prompts = free_port(), []
    with serve("--server.disconnectedSessionTTL=1", port=port) as server:
        lab = visit("/exercises", url=server.url)
        lab.page.add_init_script(TRACK_SOCKET)
        lab.page.on("dialog", lambda dialog: (prompts.append(dialog.type), dialog.accept()))
        do_the_worksheet(lab, planar, tmp_path)
        lab.page.reload()
        assert prompts == ["beforeunload"]
        expect_all_the_work(lab)

        drop_out(lab)
        lab.page.wait_for_timeout(2500)
        with lab.page.expect_event("load"):
            lab.page.context.set_offline(False)
        expect_all_the_work(lab)
    with lab.page.expect_event("load") as reloaded, serve(port=port) as server:
        assert reloaded.value
        saved = expect_all_the_work(lab)
        lab.go_to("Matching")
        lab.expect_counts(match_pair(*planar[:2]))

        next_person = type(lab)(lab.page.context.new_page())
        next_person.page.goto(f"{server.url}/exercises")
        expect(next_person.page.get_by_text("Download my answers (0)")).to_be_visible()
        next_person.page.get_by_text("Carry on from a file").click()
        next_person.upload("Your answers file", saved)
        expect(next_person.page.get_by_text("Download my answers (3)")).to_be_visible()
        assert rows(next_person.download("Download my answers")) == rows(saved)


def test_a_pasted_key_survives_a_reload_and_the_working_size_follows(visit, planar):
    a, b, key = planar
    lab = visit("/photos?max_size=320")
    lab.upload("drop in both", a, b)
    expect(lab["key-kind"]).to_have_text("Estimated homography key")
    lab.choose("Answer key", "A file or pasted text")
    lab.page.get_by_label("Or paste a matrix").fill(Path(key).read_text())
    lab.page.get_by_label("Or paste a matrix").blur()
    expect(lab["key-kind"]).to_have_text("Given homography key")
    lab.go_to("Matching")
    lab.expect_counts(match_pair(a, b, key=key, max_size=320))
    lab.page.reload()
    lab.expect_counts(match_pair(a, b, key=key, max_size=320))
    lab.page.get_by_text("Keypoints and size").click()
    for _ in range(6):  # as a held key repeats
        lab.page.get_by_role("slider", name="Working size").press("ArrowRight")
    lab.expect_counts(match_pair(a, b, key=key))


def test_one_photo_replaces_its_own_slot_only(visit, planar):
    a, b, _ = planar
    lab = visit()
    lab.upload("Photo B", b)
    expect(lab.page.get_by_text("B: b.png")).to_be_visible()
    expect(lab["kept"]).to_be_visible()
    lab.upload("drop in both", a)
    lab.expect_counts(match_pair(a, b))


def test_quick_clicks_all_count(visit):
    lab = visit()
    lab.page.get_by_text("Cross-check", exact=True).click()
    for pause in (0, 30, 60, 120, 200):
        lab.page.wait_for_timeout(pause)
        lab.page.get_by_text("Cross-check", exact=True).click()
    lab.wait_until_idle()
    expect(lab.page.get_by_role("switch", name="Cross-check")).not_to_be_checked()
    expect(lab.page).not_to_have_url(re.compile("mutual"))


def test_twenty_visitors_who_drop_together_all_resume(visit, planar):
    a, b, _ = planar
    expected = match_pair(a, b, threshold=0.6)
    with serve() as server:
        labs = [visit(url=server.url) for _ in range(20)]
        for lab in labs:
            lab.page.evaluate(f"() => {{ {TRACK_SOCKET} }}")
            lab.upload("drop in both", a, b)
            expect(lab["key-kind"]).to_have_text("Estimated homography key")
            lab.type_threshold(0.6)
        for lab in labs:
            drop_out(lab)
        other = visit(url=server.url)
        other.upload("drop in both", b, a)
        other.page.wait_for_timeout(8000)
        for lab in labs:
            lab.page.context.set_offline(False)
        for lab in labs:
            expect(lab["stApp"]).to_have_attribute(
                "data-test-connection-state", "CONNECTED", timeout=70_000
            )
            kept = [row for row in rows(lab.download("Matches as CSV")) if row["kept"] == "1"]
            assert len(kept) == expected.kept


def test_photos_are_taken_all_or_not_at_all(visit, planar, motorcycle):
    lab, seen = visit(), []

    def refuse_the_second(route):
        seen.append(route)
        route.fulfill(status=503, body="The server is full.") if len(
            seen
        ) == 2 else route.continue_()

    lab.page.route("**/upload_file/**", refuse_the_second)
    lab.upload("drop in both", *planar[:2])
    expect(lab.page.get_by_text("The server is full.")).to_be_visible()
    expect(lab.page.get_by_text("so nothing has changed")).to_be_visible()
    lab.expect_counts(match_pair(motorcycle.a, motorcycle.b, key=motorcycle.key))


def test_a_benchmark_uses_the_visitor_s_key_and_leaves_their_pair_alone(visit, planar):
    a, b, key = planar
    expected = match_pair(a, b, key=key, method="orb")
    lab = visit("/photos?methods=orb&scores=ratio")
    lab.upload("drop in both", a, b)
    expect(lab["key-kind"]).to_have_text("Estimated homography key")
    lab.choose("Answer key", "A file or pasted text")
    lab.upload("Key file", key)
    expect(lab["key-kind"]).to_have_text("Given homography key")
    lab.go_to("Benchmark")
    lab.choose("Pairs", "Several of your photos")
    press(lab, "Run the benchmark")
    expect(lab["overall"]).to_contain_text(str(expected.correct))

    lab.upload("any cameras", b, a)
    expect(lab.page.get_by_text("The sidebar has changed")).to_be_visible()
    press(lab, "Run the benchmark")
    expect(lab.page.get_by_text("b.png against a.png")).to_be_visible()
    lab.wait_until_idle()
    lab.page.locator(".featcore [data-action]").first.click()
    lab.expect_counts(match_pair(b, a, method="orb"))
    lab.choose("Photos", "Your own photos")
    lab.expect_counts(expected)


def test_a_running_benchmark_outlasts_a_moved_control(visit):
    lab = visit("/benchmark?set=sweep&scores=ratio")
    start_the_benchmark(lab)
    lab.choose("Change", "Blur")
    expect(lab["overall"].locator("tbody tr")).to_have_count(3, timeout=60_000)
    expect(lab.page.get_by_text("The sidebar has changed")).to_be_visible()
