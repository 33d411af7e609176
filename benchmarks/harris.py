"""`harris-mops` against scikit-image's Harris and BRIEF, and how its time grows with pixels.

python -m benchmarks.harris [PHOTO_A PHOTO_B]
"""

from functools import partial

import numpy as np
from skimage.feature import BRIEF, corner_harris, corner_peaks, match_descriptors

import featcore
from benchmarks.timing import grey_pair, race, report
from featcore.base.arrays import Array


def ours(greys: list[Array], count: int, suppression: str = "distance") -> object:
    parameters = {"harris.suppression": suppression}
    a, b = greys
    return featcore.match_pair(
        a,
        b,
        key=np.eye(3),
        mismatch="ignore",
        method="harris-mops",
        parameters=parameters,
        max_keypoints=count,
        max_size=10_000,
    )


def scikit_image(greys: list[Array], count: int) -> object:
    described = []
    for grey in greys:
        corners = corner_peaks(corner_harris(grey), 3, threshold_rel=1e-4, num_peaks=count)
        brief = BRIEF()
        brief.extract(grey, corners)
        described.append(brief.descriptors)
    return match_descriptors(described[0], described[1], max_ratio=0.75)


def main() -> None:
    greys = grey_pair()
    for count in (600, 2000):
        rivals = {
            "featcore harris-mops": partial(ours, greys, count),
            "scikit-image Harris, BRIEF, match": partial(scikit_image, greys, count),
        }
        report(f"From two arrays to matches, {count} keypoints", race(rivals, rounds=3))
    # Tiles, so that the corners grow in number with the pixels.
    sizes = {
        n: [np.tile(grey, tiles) for grey in greys]
        for n, tiles in ((1, 1), (4, (2, 2)), (10, (5, 2)))
    }
    for suppression in ("distance", "adaptive"):
        rivals = {
            f"{n}× the pixels": partial(ours, each, 600, suppression) for n, each in sizes.items()
        }
        report(f"Growth, suppression by {suppression}", race(rivals, rounds=3))


if __name__ == "__main__":
    main()
