"""Every keypoint of A with its nearest neighbour in B, and the answer key's verdict on it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from featcore.arrays import Floats, Integers, Mask, ReadOnly
from featcore.features import Features
from featcore.keys.base import AnswerKey
from featcore.neighbours import NONE, Neighbours, farthest_distances
from featcore.pairs import Pair

NEAR_MISS = 2.0  # times the tolerance


class Verdict(IntEnum):
    CORRECT = 0
    INCORRECT = 1
    UNJUDGED = 2


@dataclass(frozen=True, eq=False)
class Matches(ReadOnly):
    """One row for each keypoint of A. It holds no verdict, so no score can see the key."""

    a: Features
    b: Features
    neighbours: Neighbours

    def __len__(self) -> int:
        return len(self.a)

    @property
    def exists(self) -> Mask:
        """False only where B has no keypoint to match with."""
        return np.asarray(self.neighbours.nearest != NONE)

    @cached_property
    def farthest(self) -> Floats:
        """The distance to the worst candidate. A second pass, since only one score needs it."""
        return farthest_distances(self.a.descriptors, self.b.descriptors)

    @property
    def xy_a(self) -> Floats:
        return self.a.keypoints.xy

    @property
    def xy_b(self) -> Floats:
        if not len(self.b):
            return np.full_like(self.xy_a, np.nan)
        return self.b.keypoints.xy[self.neighbours.nearest]


@dataclass(frozen=True, eq=False)
class Judgement(ReadOnly):
    """One row a match, in pixels of B's working copy."""

    verdict: Integers
    true_xy: Floats
    """Where the key puts A's point, or the nearest place on its line; NaN if unknown."""
    error: Floats
    outside: Mask
    """The point is not in B at all, so its match cannot be correct."""


def judge(matches: Matches, key: AnswerKey, tolerance: float) -> Judgement:
    pair = Pair(matches.a.photo, matches.b.photo, key)
    true_xy = pair.nearest_allowed(matches.xy_a, matches.xy_b)
    error = np.hypot(*(matches.xy_b - true_xy).T)
    verdict = np.select(
        [error <= tolerance, error > tolerance],
        [Verdict.CORRECT, Verdict.INCORRECT],
        Verdict.UNJUDGED,
    )
    located = pair.locate(matches.xy_a)
    is_elsewhere = np.isfinite(located[:, 0]) & ~pair.b.contains(located, margin=-0.5)
    outside = (verdict == Verdict.INCORRECT) & is_elsewhere
    return Judgement(verdict.astype(np.uint8), true_xy, error, outside)
