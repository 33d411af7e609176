"""What an answer key says of each match."""

from dataclasses import dataclass
from enum import IntEnum

from featcore.base.arrays import Floats, Integers, Mask, ReadOnly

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
