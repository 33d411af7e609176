"""How long a tap on a photo takes to show its result.

python -m benchmarks.taps
"""

import numpy as np

from benchmarks.lab import chromium, serve

WATCH = """() => {
  window.delays = [];
  let tapped;
  addEventListener("pointerup", ({ timeStamp }) => (tapped = timeStamp), true);
  const painted = () => setTimeout(() => delays.push(performance.now() - tapped));
  new MutationObserver(() => requestAnimationFrame(painted))
    .observe(document.querySelector("[data-panel]"), { childList: true });
}"""


def main() -> None:
    with serve() as server, chromium() as browser:
        for path in (
            "detection?method=harris-mops",
            "descriptors?method=harris-mops",
            "descriptors",
        ):
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(f"{server.url}/{path}")
            page.locator(".featcore").nth(1).locator(".scatterlayer").first.wait_for()
            page.evaluate(WATCH)
            box = page.locator(".stage").bounding_box()
            assert box
            for across, down in np.random.default_rng(0).uniform(0.15, 0.45, (20, 2)):
                page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"])
                page.wait_for_timeout(350)
            delays = page.evaluate("delays")
            print(f"/{path}: {np.median(delays):.0f} ms median, {max(delays):.0f} ms at most")


if __name__ == "__main__":
    main()
