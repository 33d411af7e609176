"""How good and how quick estimated keys are, against published ones.

python -m benchmarks.keys FOLDER    (with oxford and yosemite in it)
"""

import sys
import time
from pathlib import Path

import numpy as np

from featcore import match_pair
from featcore.keys.estimation.estimate import estimate_key
from featcore.keys.kinds.verdicts import Verdict


def main() -> None:
    data = Path(sys.argv[1])
    pairs = [(*sorted(data.glob("yosemite/*.jpg")), data / "yosemite/H1to2p")]
    for folder in sorted(data.glob("oxford/*")):
        first, *others = sorted(folder.glob("img*"))
        pairs += [(first, other, folder / f"H1to{other.stem[-1]}p") for other in others]

    overlaps, seconds = [], []
    for path_a, path_b, key_file in pairs:
        published = match_pair(path_a, path_b, key=key_file).evaluation
        a, b = published.matches.a.photo, published.matches.b.photo
        start = time.perf_counter()
        key = estimate_key(a, b)
        seconds.append(time.perf_counter() - start)
        ours = key.judge(published.matches, 3).verdict == Verdict.CORRECT
        theirs = published.judgement.verdict == Verdict.CORRECT
        overlap = (ours & theirs).sum() / ((ours | theirs).sum() or 1)
        if theirs.sum() >= 20:
            overlaps.append(overlap)
        error = key.errors(a.corners, published.key.locate(a.corners)).mean()
        print(
            f"{path_b.parent.name}/{path_b.name:<18}{key.kind:<11}corners {error:5.1f} px, "
            f"IoU {overlap:.3f} of {theirs.sum():4} correct, {seconds[-1]:.2f} s"
        )
    print(f"Mean IoU {np.mean(overlaps):.3f}; median time {np.median(seconds):.2f} s")


if __name__ == "__main__":
    main()
