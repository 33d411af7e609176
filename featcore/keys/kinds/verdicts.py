"""What an answer key says of each match."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask, ReadOnly
from featcore.images.photo import Photo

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
    is_located: Mask
    """Whether `true_xy` is the partner's very place, and not only the nearest on its line."""
    outside: Mask
    """The point is not in B at all, so its match cannot be correct."""


def judgement(
    b: Photo, is_right: Mask, is_wrong: Mask, true_xy: Floats, error: Floats, is_located: Mask
) -> Judgement:
    verdict = np.select(
        [is_right, is_wrong], [Verdict.CORRECT, Verdict.INCORRECT], Verdict.UNJUDGED
    )
    outside = is_wrong & is_located & ~b.contains(true_xy, margin=-0.5)
    return Judgement(verdict.astype(np.uint8), true_xy, error, is_located, outside)
