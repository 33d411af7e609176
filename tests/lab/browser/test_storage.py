"""What the browser keeps of a visitor's work, for how long, and what happens when it cannot."""

import random
import re
import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from featcore import match_pair
from featcore.lab.ui.state.uploads import File

pytestmark = pytest.mark.slow

FILES = """(act) => new Promise((done) => (indexedDB.open("featcore").onsuccess = ({ target }) => {
  const files = target.result.transaction("files", "readwrite").objectStore("files");
  files.getAllKeys().onsuccess = ({ target }) => {
    if (act === "damage") for (const id of target.result) files.put(new Uint8Array(9), id);
    done(target.result);
  };
}))"""
SLOW_STORAGE = """() => {
  const read = Blob.prototype.arrayBuffer;
  Blob.prototype.arrayBuffer = function () {
    return new Promise((done) => setTimeout(done, 1000)).then(() => read.call(this));
  };
}"""
REFUSE = 'function () { throw new DOMException("No", "QuotaExceededError"); }'
BROKEN = {
    "full": f"Storage.prototype.setItem = IDBObjectStore.prototype.put = {REFUSE};",
    "denied": f"""for (const name of ["sessionStorage", "localStorage", "indexedDB"])
      Object.defineProperty(window, name, {{ get: {REFUSE} }});""",
}


def expect_stored(lab, *paths):
    expected = {File.of("", each.read_bytes()).id for each in paths}
    deadline = time.monotonic() + 3
    while set(lab.page.evaluate(FILES)) != expected and time.monotonic() < deadline:
        lab.page.wait_for_timeout(50)
    assert set(lab.page.evaluate(FILES)) == expected


def another_tab(lab, script=""):
    tab = type(lab)(lab.page.context.new_page())
    tab.page.add_init_script(script)
    tab.page.goto(lab.page.url.partition("?")[0])
    tab.wait_until_idle()
    return tab


@pytest.fixture(scope="module")
def third(planar):
    Image.open(planar[0]).crop((30, 10, 400, 300)).save(path := planar[0].with_name("third.png"))
    return path


def test_files_go_when_replaced_erased_or_a_day_old(visit, planar, third):
    (a, b, _), lab = planar, visit()
    expect(lab.page.get_by_role("button", name="Erase")).to_be_hidden()
    lab.upload("drop in both", a, b)
    expect(lab.page.get_by_text("B: b.png")).to_be_visible()
    other = another_tab(lab)
    other.upload("drop in both", b, third)
    expect(other.page.get_by_text("B: third.png")).to_be_visible()
    lab.page.reload()
    expect(lab.page.get_by_text("B: b.png")).to_be_visible()
    lab.wait_until_idle()
    lab.upload("drop in both", third)
    expect_stored(lab, b, third)
    other.upload("Photo B", a)
    expect_stored(lab, a, b, third)

    other.page.on("dialog", lambda dialog: dialog.accept())
    with lab.page.expect_event("load"):
        other.page.get_by_role("button", name="Erase").click()
    other.page.close()
    lab.wait_until_idle()
    expect_stored(lab)
    assert "png" not in lab.page.evaluate("JSON.stringify(sessionStorage)")

    lab.upload("drop in both", a, b)
    expect(lab.page.get_by_text("B: b.png")).to_be_visible()
    for hours, left in ((23, (a, b)), (25, ())):
        later = f"const now = Date.now; Date.now = () => now() + {hours} * 3600e3;"
        expect_stored(another_tab(lab, later), *left)


@pytest.mark.parametrize("fault", BROKEN)
def test_without_storage_the_lab_works_and_says_so(visit, planar, server, fault):
    lab = visit("about:blank", url=" ", ready="html")
    lab.page.add_init_script(BROKEN[fault])
    lab.page.goto(f"{server.url}/?max_size=320")
    lab.upload("drop in both", *planar[:2])
    lab.expect_counts(match_pair(*planar[:2], max_size=320))
    expect(lab.page.get_by_text("will not be kept")).to_be_visible()


def test_an_early_file_is_kept_and_a_damaged_one_is_named(visit, planar, server):
    lab, held = visit("about:blank", url=" ", ready="html"), []
    lab.page.route("**/backup.js", lambda route: held.append(route))
    with lab.page.expect_request("**/backup.js"):
        lab.page.goto(server.url)
    lab.upload("drop in both", *planar[:2])
    expect(lab.page.get_by_text("B: b.png")).to_be_visible()
    held[0].continue_()
    lab.page.unroute("**/backup.js")
    lab.wait_until_idle()
    lab.page.reload()
    lab.expect_counts(match_pair(*planar[:2]))
    lab.page.evaluate(FILES, "damage")
    lab.page.reload()
    expect(lab.page.get_by_text("a.png is no longer in your browser")).to_be_visible()


def test_results_are_kept_by_the_time_they_show(visit):
    lab = visit("/benchmark?set=pair&methods=orb&scores=ratio")
    lab.page.evaluate(SLOW_STORAGE)
    lab.page.get_by_role("button", name="Run the benchmark").click()
    expect(lab["overall"].locator("tbody tr")).to_have_count(1)
    table = lab["overall"].text_content()
    lab.page.reload()
    expect(lab["overall"]).to_have_text(table)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_sequence_of_actions_outlasts_reloads(visit, planar, third, tmp_path, seed):
    a, b, key = planar
    np.savetxt(tmp_path / "key.txt", [[1, 0, -28], [0, 1, -10], [0, 0, 1]])
    keys, given, regions, pair = {b: key, third: tmp_path / "key.txt"}, {}, {}, b
    lab = visit("/photos?method=orb&methods=orb&scores=ratio")

    def on_photos():
        lab.go_to("Photos")
        lab.wait_until_idle()

    def other_photo():
        nonlocal pair
        lab.upload("Photo B", pair := third if pair == b else b)
        expect(lab.page.get_by_text(f"B: {pair.name}")).to_be_visible()

    def give_key():
        on_photos()
        lab.choose("Answer key", "A file or pasted text")
        lab.upload("Key file", given.setdefault(pair, keys[pair]))
        expect(lab["key-kind"]).to_have_text("Given homography key")

    def draw_region():
        on_photos()
        lab.page.get_by_role("radio", name="Region").check()
        lab.wait_until_idle("[data-testid=region]")
        sizes = Image.open(a).size
        for xy in ((60, 60), (380, 70), (300, 280)):
            lab.page.mouse.click(*lab.on_photo(0, xy, sizes))
        expect(lab.page).to_have_url(drawn := re.compile(r"region_a=((?:\d+,){5}\d+)"))
        regions[pair] = drawn.search(lab.page.url)[1]
        lab.page.get_by_role("radio", name="Overlap").check()

    def run_the_benchmark():
        lab.go_to("Benchmark")
        lab.page.get_by_role("button", name="Run the benchmark").click()
        expect(lab["pairs"]).to_contain_text(pair.name)
        table = lab["overall"].text_content()
        lab.page.reload()
        expect(lab["overall"]).to_have_text(table)
        lab["pairs"].get_by_role("button", name="Open").click()
        expect(lab["kept"]).to_be_visible()

    lab.upload("drop in both", a, b)
    expect(lab.page.get_by_text("B: b.png")).to_be_visible()
    actions = [give_key, draw_region, run_the_benchmark]
    random.Random(seed).shuffle(actions)
    for action in (*actions[:2], other_photo, give_key, actions[2], other_photo):
        action()
        lab.go_to("Matching")
        expected = match_pair(a, pair, key=given.get(pair), mask_a=regions.get(pair), method="orb")
        lab.expect_counts(expected)
        if action is other_photo:
            lab.page.reload()
            lab.expect_counts(expected)
        lab.wait_until_idle()
