"""The neighbour search and `match_pair` against OpenCV and faiss.

python -m benchmarks.matching [PHOTO_A PHOTO_B]
"""

import tracemalloc
from functools import partial

import cv2
import faiss
import numpy as np

import featcore
from benchmarks.timing import grey_pair, race, report
from featcore.base.arrays import Array
from featcore.matching.scores import SCORES


def descriptors(extractor: cv2.Feature2D, grey: Array, count: int) -> Array:
    """Real descriptors, from as many enlargements of the photo as it takes."""
    found: list[Array] = []
    while sum(map(len, found)) < count:
        zoom = 1 + 0.3 * len(found)
        found.append(extractor.detectAndCompute(cv2.resize(grey, None, None, zoom, zoom), None)[1])
    return np.vstack(found)[:count]


def race_search(name: str, extractor: cv2.Feature2D, greys: list[Array], count: int) -> None:
    a, b = (descriptors(extractor, grey, count) for grey in greys)
    matcher = cv2.BFMatcher(extractor.defaultNorm())
    knn = faiss.knn_hamming if a.dtype == np.uint8 else faiss.knn
    rivals = {
        "featcore.nearest_neighbours": lambda: featcore.nearest_neighbours(a, b),
        "faiss, both ways": lambda: (knn(a, b, 2), knn(b, a, 1)),
        "BFMatcher, both ways": lambda: (matcher.knnMatch(a, b, 2), matcher.match(b, a)),
    }
    is_large = count > 10_000
    times = race(rivals, rounds=1, repeats=1) if is_large else race(rivals)
    report(f"Two neighbours and the mutual flag, {count:,} × {count:,} {name}", times)
    if is_large:
        tracemalloc.start()
        featcore.nearest_neighbours(a, b)
        print(f"  extra memory: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


def race_pair(greys: list[Array]) -> None:
    sift = cv2.SIFT.create(4000)
    rivals = {
        "OpenCV's bare extraction": lambda: [sift.detectAndCompute(grey, None) for grey in greys],
        "featcore.match_pair": lambda: featcore.match_pair(
            *greys, key=np.eye(3), mismatch="ignore"
        ),
    }
    report("SIFT on two {1} × {0} photos, given a key".format(*greys[0].shape), race(rivals))


def race_scores(greys: list[Array]) -> None:
    larger = [cv2.resize(grey, None, None, 1.7, 1.7) for grey in greys]
    matches = featcore.match_pair(larger[0], larger[1], key="none").evaluation.matches
    rivals = {name: partial(SCORES[name].compute, matches) for name in ("consistency", "fginn")}
    report(f"Scoring {len(matches):,} SIFT matches", race(rivals))


def main() -> None:
    greys = grey_pair()
    race_pair(greys)
    race_scores(greys)
    for count in (400, 4000, 20_000):
        race_search("SIFT", cv2.SIFT.create(), greys, count)
    race_search("ORB", cv2.ORB.create(4000), greys, 4000)


if __name__ == "__main__":
    main()
