"""`featcore benchmark` against the plain OpenCV loop, as whole processes, and its memory.

python -m benchmarks.batch OXFORD_FOLDER
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import race, report

PLAIN_LOOP = """
import pathlib, sys, cv2, numpy as np
sift, matcher = cv2.SIFT.create(int(sys.argv[2])), cv2.BFMatcher()
for folder in pathlib.Path(sys.argv[1]).iterdir():
    first, *others = sorted(folder.glob("img*"))
    for other in others:
        (ka, da), (kb, db) = (sift.detectAndCompute(cv2.imread(p, 0), None) for p in (first, other))
        kept = [m for m, n in matcher.knnMatch(da, db, 2) if m.distance < 0.75 * n.distance]
        matcher.match(db, da)
        a, b = [ka[m.queryIdx].pt for m in kept], [kb[m.trainIdx].pt for m in kept]
        cv2.findHomography(np.array(a), np.array(b), cv2.RANSAC, 3)
"""


def peak_megabytes(*arguments: str | Path) -> float:
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    return os.wait4(process.pid, 0)[2].ru_maxrss / 1000


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    ours = partial(peak_megabytes, "-m", "featcore", "benchmark")
    rivals = {
        "featcore benchmark": partial(ours, folder),
        "plain loop, 4,000 keypoints": partial(peak_megabytes, "-c", PLAIN_LOOP, folder, "4000"),
        "plain loop, all keypoints": partial(peak_megabytes, "-c", PLAIN_LOOP, folder, "0"),
    }
    report("SIFT over every pair", race(rivals, rounds=1, repeats=2))
    with tempfile.TemporaryDirectory() as larger:
        for copy in range(10):
            for sequence in folder.iterdir():
                Path(larger, f"{sequence.name}{copy}").symlink_to(sequence)
        print(f"Peak memory: {ours(folder):.0f} MB; with ten times the pairs {ours(larger):.0f} MB")


if __name__ == "__main__":
    main()
