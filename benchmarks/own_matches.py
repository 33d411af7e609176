"""Judging a file of matches, at the usual size and at ten times it, through each interface.

python -m benchmarks.own_matches
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import featcore
from benchmarks.lab import chromium, serve
from benchmarks.pages import milliseconds
from benchmarks.timing import race, report


def main() -> None:
    pair, random = featcore.load_sample("motorcycle"), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder, serve() as server, chromium() as browser:
        a, b, key = (Path(folder, name) for name in ("a.png", "b.png", "key.npy"))
        Image.fromarray(pair.a.pixels).save(a)
        Image.fromarray(pair.b.pixels).save(b)
        key.write_bytes(pair.key.write())
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(server.url)
        page.get_by_text("Your own features or matches").click()
        for count in (4000, 40_000):
            xy_a, path = (
                random.uniform((70, 9), (730, 490), (count, 2)),
                Path(folder, f"{count}.npz"),
            )
            xy_b = np.nan_to_num(pair.key.locate(xy_a), nan=99) + random.normal(0, 1.5, (count, 2))
            np.savez(path, keypoints0=xy_a, keypoints1=xy_b, confidence=random.random(count))
            command = [
                sys.executable,
                "-m",
                "featcore",
                "match",
                a,
                b,
                "--key",
                key,
                "--matches",
                path,
            ]
            rivals: dict[str, Callable[[], object]] = {
                "match_pair": partial(featcore.match_pair, a, b, key=key, matches=path),
                "featcore match": partial(subprocess.check_output, list(map(str, command))),
            }
            report(f"{count:,} matches", race(rivals, rounds=1, repeats=2))
            slot = page.get_by_test_id("stFileUploader").filter(has_text="Matched points")
            upload = partial(slot.locator("input").set_input_files, path)
            print(f"  the page, from the upload: {milliseconds(page, upload):.0f} ms")


if __name__ == "__main__":
    main()
