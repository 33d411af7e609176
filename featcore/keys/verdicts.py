"""What an answer key says of each match."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask, ReadOnly
from featcore.keys.answer_key import AnswerKey
from featcore.keys.pairs import Pair
from featcore.matching.matches import Matches

NEAR_MISS = 2.0  # times the tolerance


class Verdict(IntEnum):
    CORRECT = 0
    INCORRECT = 1
    UNJUDGED = 2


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
