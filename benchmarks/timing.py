"""Timing rivals side by side."""

import statistics
import sys
import time
from collections.abc import Callable, Mapping

from featcore.base.arrays import Array
from featcore.images.photo import load_photo
from featcore.samples.table import load_sample

# OpenMP's and BLAS's idle threads spin for a while, which would slow whoever runs next.
SETTLE_SECONDS = 0.15


def grey_pair() -> list[Array]:
    """The two photos named on the command line, or else the motorcycle."""
    pair = load_sample("motorcycle")
    photos = [load_photo(path, 1280) for path in sys.argv[1:]] or [pair.a, pair.b]
    return [photo.grey for photo in photos]


def race(
    rivals: Mapping[str, Callable[[], object]], rounds: int = 7, repeats: int = 3
) -> dict[str, float]:
    """Median milliseconds for each rival. They take turns, so a busy moment hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, run in rivals.items():
            time.sleep(SETTLE_SECONDS)
            run()
            for _ in range(repeats):
                start = time.perf_counter()
                run()
                times[name].append(time.perf_counter() - start)
    return {name: 1000 * statistics.median(each) for name, each in times.items()}


def report(title: str, times: Mapping[str, float]) -> None:
    """Print each time, and its ratio to the first."""
    print(title)
    first = next(iter(times.values()))
    for name, milliseconds in times.items():
        print(f"  {name:<44}{milliseconds:>9.1f} ms {milliseconds / first:>7.2f}×")
