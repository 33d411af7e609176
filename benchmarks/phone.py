"""From two 12-megapixel JPEGs to the first histogram, on a running server.

python -m benchmarks.phone
"""

from functools import cache

import cv2
import numpy as np
from playwright.sync_api import FilePayload

from benchmarks.lab import chromium, serve
from featcore.base.arrays import Array
from featcore.samples.table import load_sample

SIZE = (4032, 3024)

# Checked on every frame. Waiting for a selector would round the time up to half a second.
SECONDS_TO_HISTOGRAM = """() => document.querySelector(".control .barlayer")
  && document.querySelector(".key-note").textContent.includes("Estimated")
  && (performance.now() - began) / 1000"""


@cache
def _scene() -> Array:
    """Enlarged, with grain, so that it is as hard to compress and decode as a real photo."""
    large = cv2.resize(
        load_sample("motorcycle").a.pixels[..., ::-1], SIZE, interpolation=cv2.INTER_CUBIC
    )
    return np.asarray(
        cv2.add(large, np.random.default_rng(0).integers(0, 16, large.shape, np.uint8))
    )


def phone_pair(seed: int) -> list[bytes]:
    """Two views that differ from those of every other seed."""
    random, views = np.random.default_rng(seed), []
    for _ in "ab":
        centre, angle, zoom = (
            random.uniform(1400, 2200, 2),
            random.uniform(-8, 8),
            random.uniform(1.15, 1.4),
        )
        view = cv2.warpAffine(_scene(), cv2.getRotationMatrix2D(centre.tolist(), angle, zoom), SIZE)
        views.append(cv2.imencode(".jpg", view, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes())
    return views


def main() -> None:
    with serve() as server, chromium() as browser:
        for seed in range(3):
            files = [
                FilePayload(name=f"{n}.jpg", mimeType="image/jpeg", buffer=each)
                for n, each in enumerate(phone_pair(seed))
            ]
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(server.url)
            page.wait_for_selector(".barlayer")
            page.wait_for_timeout(3000)
            page.evaluate(
                "addEventListener('change', () => (window.began = performance.now()), true)"
            )
            page.locator("input[type=file]").first.set_input_files(files)
            seconds = page.wait_for_function(SECONDS_TO_HISTOGRAM).json_value()
            megabytes = sum(len(each["buffer"]) for each in files) / 1e6
            print(
                f"{megabytes:.0f} MB: {seconds:.2f} s; server's peak {server.megabytes('VmHWM')} MB"
            )
            page.close()


if __name__ == "__main__":
    main()
