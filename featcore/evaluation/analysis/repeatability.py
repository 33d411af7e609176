"""Whether a detector finds the same points in both photos.

As Mikolajczyk and Schmid count it: keypoints pair up one to one, nearest first, and the pairs are
divided by the smaller of the two photos' counts of keypoints in the overlap.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask, ReadOnly, fraction, pairs_within
from featcore.features.keypoints import Keypoints
from featcore.keys.pairs import Pair

CROWD_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class Redetection(ReadOnly):
    """Keypoint `a[i]` of A lands within the tolerance of keypoint `b[i]` of B. Nearest first."""

    a: Integers
    b: Integers
    shared: Mask
    """For each keypoint of A, whether the key puts it inside B."""
    shared_b: Mask

    @property
    def with_partner(self) -> int:
        """How many of A's keypoints a perfect descriptor could match. Several may share one."""
        return len(np.unique(self.a))

    @cached_property
    def pairs(self) -> tuple[Integers, Integers]:
        """The rows in A and in B of the one-to-one pairs."""
        partners: dict[int, int] = {}
        taken = set()
        for a, b in zip(self.a.tolist(), self.b.tolist(), strict=True):
            if a not in partners and b not in taken:
                partners[a] = b
                taken.add(b)
        return np.array([*partners], int), np.array([*partners.values()], int)

    @property
    def count(self) -> int:
        return len(self.pairs[0])

    @property
    def possible(self) -> int:
        return int(min(self.shared.sum(), self.shared_b.sum()))

    @property
    def repeatability(self) -> float:
        return float(fraction(self.count, self.possible))

    def levels(self, merit_a: Floats, merit_b: Floats) -> tuple[Floats, Floats]:
        """For each keypoint of A and of B, the highest cut on merit that leaves it its partner."""
        a, b = self.pairs
        level_a, level_b = np.full(len(merit_a), -np.inf), np.full(len(merit_b), -np.inf)
        level_a[a] = level_b[b] = np.minimum(merit_a[a], merit_b[b])
        return level_a, level_b

    def counts_above(
        self, merit_a: Floats, merit_b: Floats, cuts: Floats
    ) -> tuple[Integers, Integers]:
        """`possible` and `count` among the keypoints above each cut."""
        shared = count_above(merit_a[self.shared], cuts), count_above(merit_b[self.shared_b], cuts)
        merit = np.append(merit_a, merit_b)
        return np.minimum(*shared), count_above(merit[self._adding_a_pair(merit)], cuts)

    def _adding_a_pair(self, merit: Floats) -> list[int]:
        """The keypoints that make one pair more, as those of A and B arrive in order of merit.

        A newcomer takes the nearest keypoint that has no nearer partner. Whoever it displaces looks
        again, which ends in the same pairs as starting afresh.
        """
        candidates = defaultdict(list)
        ends = zip(self.a.tolist(), (self.b + len(self.shared)).tolist(), strict=True)
        for rank, (a, b) in enumerate(ends):
            candidates[a].append((rank, b))
            candidates[b].append((rank, a))
        alone, adding = (len(self.a), -1), []
        held: dict[int, tuple[int, int]] = {}  # of those that have arrived: rank, and partner
        for newcomer in sorted(candidates, key=lambda each: -merit[each]):
            seeker = newcomer
            while seeker >= 0:
                free = (
                    each for each in candidates[seeker] if each[0] < held.get(each[1], (-1,))[0]
                )
                rank, other = held[seeker] = next(free, alone)
                if other < 0:
                    break
                seeker, held[other] = held[other][1], (rank, seeker)
            else:
                adding.append(newcomer)
        return adding


def redetect(pair: Pair, a: Keypoints, b: Keypoints, tolerance: float) -> Redetection:
    true_xy = pair.locate(a.xy)
    shared = pair.b.contains(true_xy, margin=-0.5)
    shared_b = pair.a.contains(pair.swapped().locate(b.xy), margin=-0.5)
    found = Redetection(np.empty(0, int), np.empty(0, int), shared, shared_b)
    # In a crowd, keypoints meet only their nearest. Those left alone then look among each other.
    for _ in range(CROWD_ROUNDS):
        left_a = np.setdiff1d(np.flatnonzero(shared), found.pairs[0])
        left_b = np.setdiff1d(np.arange(len(b)), found.pairs[1])
        in_a, in_b = pairs_within(true_xy[left_a], b.xy[left_b], tolerance)
        if not len(in_a):
            break
        rows_a, rows_b = left_a[in_a], left_b[in_b]
        order = np.lexsort((rows_b, rows_a, np.hypot(*(true_xy[rows_a] - b.xy[rows_b]).T)))
        shared_b[rows_b] = True
        rows = np.append(found.a, rows_a[order]), np.append(found.b, rows_b[order])
        found = Redetection(*rows, shared, shared_b)
    return found


def by_budget(
    pair: Pair, a: Keypoints, b: Keypoints, tolerance: float, budgets: Integers
) -> Floats:
    """Repeatability of the best n keypoints of each photo, for each n of `budgets`."""
    rank_a, rank_b = (-np.arange(len(each), dtype=float) for each in (a, b))
    shared, again = redetect(pair, a, b, tolerance).counts_above(rank_a, rank_b, -1.0 * budgets)
    return fraction(again, shared)


def count_above(values: Floats, cuts: Floats) -> Integers:
    return np.asarray(len(values) - np.searchsorted(np.sort(values), cuts, side="right"))
