"""Each feature through the library and the command, at the usual size and at ten times that.

python -m benchmarks.interfaces PHOTO...    (ten or more, each of 1280 px or more)

The large pair has ten times the pixels and the keypoints; own features stop at their limit.
`pages` times the app.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from featcore import Result, advise, match_pair
from featcore.evaluation.export.colmap import colmap_database
from featcore.evaluation.export.text import matches_csv
from featcore.features.precomputed.arrays import MAX_KEYPOINTS
from featcore.lab.live.offline import offline_lab

TILE = (1280, 854)
KEY = {"key": "key.txt"}
FEATURES: dict[str, dict[str, Any]] = {
    "SIFT, estimated key": {},
    "SIFT, given key": KEY,
    "ORB": KEY | {"method": "orb"},
    "Harris and MOPS": KEY | {"method": "harris-mops"},
    "Consistency": KEY | {"score": "consistency"},
    "A region": KEY | {"mask_a": "0,0,9000,0,0,9000"},
    "Own features": KEY | {"features": "features.npz"},
    "Own matches": KEY | {"matches": "matches.npz"},
}
EXPORTS: dict[str, Callable[[Result], object]] = {
    "csv": matches_csv,
    "colmap": colmap_database,
    "html": lambda result: offline_lab(result, advise(result)),
}


def write_pair(paths: list[str], columns: int, rows: int) -> dict[str, int]:
    """A mosaic, a turned copy of it, and their key and features. Returns the options for it."""
    tiles = [cv2.resize(np.asarray(cv2.imread(each)), TILE) for each in paths[: columns * rows]]
    a = np.vstack([np.hstack(tiles[row::rows]) for row in range(rows)])
    size = a.shape[1::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 8, 1.1)
    cv2.imwrite("a.jpg", a)
    cv2.imwrite("b.jpg", cv2.warpAffine(a, turn, size))
    np.savetxt("key.txt", np.vstack([turn, [0, 0, 1]]))
    options: dict[str, Any] = {"max_size": max(size), "max_keypoints": 4000 * len(tiles)}
    found = match_pair("a.jpg", "b.jpg", key="none", **options).evaluation.matches
    arrays: dict[str, Any] = {}
    for side, each in enumerate((found.a, found.b)):
        arrays[f"keypoints{side}"] = each.keypoints.xy[:MAX_KEYPOINTS]
        arrays[f"descriptors{side}"] = each.descriptors[:MAX_KEYPOINTS]
    np.savez("features.npz", **arrays)
    np.savez("matches.npz", keypoints0=found.xy_a, keypoints1=found.xy_b)
    return options


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(**options: object) -> None:
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    words = sys.executable, "-m", "featcore", "match", "a.jpg", "b.jpg", *flags
    subprocess.run(words, check=True, capture_output=True)


def measure(size: dict[str, Any]) -> dict[str, tuple[float, float]]:
    library = partial(match_pair, "a.jpg", "b.jpg", **size)
    result = library(key=KEY["key"])
    times = {
        name: (seconds(partial(library, **each)), seconds(partial(command, **size, **each)))
        for name, each in FEATURES.items()
    }
    for name, export in EXPORTS.items():
        whole = partial(command, **size, **KEY, **{name: f"out.{name}"})
        times[f"--{name} (library: the export alone)"] = (
            seconds(partial(export, result)),
            seconds(whole),
        )
    return times


def main() -> None:
    paths, tables = [str(Path(each).resolve()) for each in sys.argv[1:]], []
    for columns, rows in ((1, 1), (2, 5)):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            tables.append(measure(write_pair(paths, columns, rows)))
    print(f"{'Seconds':<38}library    10×  command    10×")
    for name, (library, whole) in tables[0].items():
        large = tables[1][name]
        print(f"{name:<38}{library:7.2f}{large[0]:7.2f}{whole:9.2f}{large[1]:7.2f}")


if __name__ == "__main__":
    main()
