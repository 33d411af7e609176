import os
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.lab import CHROMIUM, chromium, serve

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("The browser tests need Chromium on PATH, or named in FEATCORE_CHROMIUM")
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def server(browser):
    with serve() as running:
        yield running


class Lab:
    """One visitor's page, with the moves that tests share."""

    def __init__(self, page):
        self.page = page
        self.slider = page.get_by_role("slider", name="Threshold")
        self.exact = page.get_by_label("Exact value")

    def __getitem__(self, test_id):
        return self.page.get_by_test_id(test_id)

    def spot(self, locator, across, down=0.5):
        locator.scroll_into_view_if_needed()
        box = locator.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def on_photo(self, side, xy, size):
        """The screen position of a pixel, with two photos of this size that are not zoomed."""
        box = self.page.locator("[data-stage]").bounding_box()
        whole = np.array([box["width"], box["height"]])
        cells = [whole - way * (whole + 8) / 2 for way in np.eye(2)]
        way = int(min(cells[1] / size) > min(cells[0] / size))
        centre = cells[way] / 2 + side * np.eye(2)[way] * (cells[way] + 8) + (box["x"], box["y"])
        return centre + (np.add(xy, 0.5) - np.divide(size, 2)) * min(cells[way] / size)

    def type_threshold(self, text):
        self.exact.fill(str(text))
        self.exact.press("Enter")

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label, exact=True)
        box.scroll_into_view_if_needed()
        self.page.wait_for_timeout(100)  # a scroll event closes the list
        box.click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def upload(self, label, *paths):
        self["stFileUploader"].filter(has_text=label).locator("input").set_input_files(paths)

    def download(self, label):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=label).click()
        return download.value.path()

    def go_to(self, title):
        self.page.get_by_role("link", name=title, exact=True).click()
        expect(self.page.get_by_role("heading", level=1)).to_have_text(title)

    def wait_until_idle(self, ready=".featcore"):
        self.page.wait_for_timeout(200)
        expect(self["stApp"]).to_have_attribute("data-test-script-state", "notRunning")
        self.page.wait_for_selector(ready)
        self.page.wait_for_timeout(300)

    def drawing(self, canvas=1):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        return self.page.locator("[data-stage] canvas").nth(canvas).evaluate("c => c.toDataURL()")

    def expect_counts(self, result):
        expect(self["kept"]).to_have_text(str(result.kept))
        expect(self["kept-correct"]).to_have_text(str(result.kept_correct))
        expect(self["kept-incorrect"]).to_have_text(str(result.kept_incorrect))


@pytest.fixture
def visit(browser, server):
    """Opens pages, and fails the test on a script error or a request to another host."""
    contexts, faults = [], []

    def check_host(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1"):
            faults.append(request.url)

    def open_page(path="/", *, url=None, ready=".featcore", size=(1366, 768), **options):
        contexts.append(
            browser.new_context(viewport={"width": size[0], "height": size[1]}, **options)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", check_host)
        page.goto((url or server.url) + path)
        page.wait_for_selector(ready)
        return Lab(page)

    yield open_page
    for context in contexts:
        faults += [
            each.inner_text() for each in context.pages[0].get_by_text("Something went wrong").all()
        ]
        context.close()
    assert not faults
