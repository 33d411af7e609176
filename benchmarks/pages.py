"""How long the app and the command take, cold and warm, as a user meets them.

python -m benchmarks.pages [PHOTO_A PHOTO_B [KEY]]
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

from playwright.sync_api import Page

from benchmarks.lab import chromium, serve
from benchmarks.timing import race, report

PAGES = ("Photos", "Detection", "Descriptors", "ROC", "Geometry", "Exercises", "Matching")
CHANGES = (
    ("Method", "RootSIFT"),
    ("Method", "ORB"),
    ("Method", "Harris + MOPS"),
    ("Method", "SIFT"),
    ("Score", "Consistency"),
    ("Score", "Ratio"),
)
STEPS = {
    "Minimum contrast": "ArrowRight",
    "Keypoint budget": "ArrowLeft",
    "Edge limit": "ArrowRight",
}

# From the user's last input until a new main view, with its charts, has been painted.
WATCH = """() => {
  const old = document.querySelector(".featcore");
  let began = performance.now();
  for (const kind of ["pointerup", "keydown", "change"]) {
    addEventListener(kind, () => (began = performance.now()), true);
  }
  window.painted = new Promise((done) => {
    const check = () => {
      const view = document.querySelector(".st-key-live-view .featcore");
      const isWaiting = (chart) =>
        chart.getBoundingClientRect().top < innerHeight && !chart.querySelector("svg.main-svg");
      const charts = [...(view?.querySelectorAll("[data-chart]") ?? [])];
      const isReady = view && view !== old && !charts.some(isWaiting);
      isReady ? setTimeout(() => done(performance.now() - began)) : requestAnimationFrame(check);
    };
    check();
  });
}"""


def milliseconds(page: Page, act: Callable[[], object]) -> float:
    page.evaluate(WATCH)
    act()
    taken: float = page.evaluate("painted")
    page.wait_for_selector("[data-test-script-state=notRunning]")
    page.wait_for_timeout(500)
    return taken


def choose(page: Page, label: str, option: str) -> None:
    page.get_by_role("combobox", name=label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def time_app(photos: list[str]) -> None:
    with chromium() as browser:
        page, start = browser.new_page(viewport={"width": 1366, "height": 768}), time.perf_counter()
        with serve() as server:
            page.goto(server.url)
            page.wait_for_function("document.querySelector('.barlayer') !== null")
            print(f"Server start to a usable lab: {time.perf_counter() - start:.1f} s")
            page.wait_for_timeout(3000)
            if photos:
                upload = partial(page.locator("input[type=file]").first.set_input_files, photos)
                print(f"Upload: {milliseconds(page, upload):.0f} ms")
            links = {name: page.get_by_role("link", name=name, exact=True).click for name in PAGES}
            controls = {
                f"{label}: {option}": partial(choose, page, label, option)
                for label, option in CHANGES
            }
            for actions in (links, controls):
                cold, warm = (
                    {name: milliseconds(page, act) for name, act in actions.items()} for _ in "12"
                )
                for name in actions:
                    print(f"  {name:<24}{cold[name]:>6.0f} ms first,{warm[name]:>5.0f} ms again")
            page.get_by_text("Detector parameters").click()
            page.get_by_text("Keypoints and size").click()
            for name, key in STEPS.items():
                press = partial(page.get_by_role("slider", name=name).press, key)
                times = [milliseconds(page, press) for _ in range(5)]
                print(f"  A new {name.lower():<18}{statistics.median(times):>6.0f} ms")


def time_command(arguments: list[str]) -> None:
    def run(*words: str) -> Callable[[], object]:
        return partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)

    rivals = {
        "python -c 'import cv2'": run("-c", "import cv2"),
        "featcore --help": run("-m", "featcore", "--help"),
    }
    if arguments:
        rivals["featcore match, key estimated"] = run("-m", "featcore", "match", *arguments[:2])
    if arguments[2:]:
        rivals["featcore match --key"] = run(
            "-m", "featcore", "match", *arguments[:2], "--key", arguments[2]
        )
    report("Whole processes", race(rivals, rounds=2, repeats=2))


if __name__ == "__main__":
    time_app(sys.argv[1:3])
    time_command(sys.argv[1:])
