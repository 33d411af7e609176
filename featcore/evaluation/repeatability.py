"""Whether a detector finds the same points in both photos."""

from dataclasses import dataclass

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask, ReadOnly, fraction, pairs_within
from featcore.features.keypoints import Keypoints
from featcore.keys.pairs import Pair


@dataclass(frozen=True, eq=False)
class Redetection(ReadOnly):
    """Keypoint `a[i]` of A lands within the tolerance of keypoint `b[i]` of B."""

    a: Integers
    b: Integers
    shared: Mask
    """For each keypoint of A, whether the key puts it inside B."""

    @property
    def count(self) -> int:
        return len(np.unique(self.a))

    @property
    def repeatability(self) -> float:
        return float(fraction(self.count, self.shared.sum()))

    def levels(self, merit_a: Floats, merit_b: Floats) -> tuple[Floats, Floats]:
        """For each keypoint of A and of B, the highest cut on merit that leaves it a partner."""
        both_stay = np.minimum(merit_a[self.a], merit_b[self.b])
        level_a, level_b = np.full(len(merit_a), -np.inf), np.full(len(merit_b), -np.inf)
        np.maximum.at(level_a, self.a, both_stay)
        np.maximum.at(level_b, self.b, both_stay)
        return level_a, level_b

    def counts_above(
        self, merit_a: Floats, merit_b: Floats, cuts: Floats
    ) -> tuple[Integers, Integers]:
        """How many of A's keypoints are shared, and how many re-detected, above each cut."""
        redetected = self.levels(merit_a, merit_b)[0]
        return count_above(merit_a[self.shared], cuts), count_above(redetected, cuts)


def redetect(pair: Pair, a: Keypoints, b: Keypoints, tolerance: float) -> Redetection:
    true_xy = pair.locate(a.xy)
    shared = pair.b.contains(true_xy, margin=-0.5)
    rows_a, rows_b = pairs_within(true_xy[shared], b.xy, tolerance)
    return Redetection(np.flatnonzero(shared)[rows_a], rows_b, shared)


def by_budget(
    pair: Pair, a: Keypoints, b: Keypoints, tolerance: float, budgets: Integers
) -> Floats:
    """Repeatability of the best n keypoints of each photo, for each n of `budgets`."""
    rank_a, rank_b = (-np.arange(len(each), dtype=float) for each in (a, b))
    shared, again = redetect(pair, a, b, tolerance).counts_above(rank_a, rank_b, -1.0 * budgets)
    return fraction(again, shared)


def count_above(values: Floats, cuts: Floats) -> Integers:
    return np.asarray(len(values) - np.searchsorted(np.sort(values), cuts, side="right"))
