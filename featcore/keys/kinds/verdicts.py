"""What an answer key says of each match."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask, ReadOnly
from featcore.keys.geometry.findings import FAILED, PASSED, Findings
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
    findings: Findings
    """The test that decided it."""
    true_xy: Floats
    """Where the key puts A's point, or the nearest place on its line; NaN if unknown."""
    error: Floats
    is_located: Mask
    """Whether `true_xy` is the partner's very place, and not only the nearest on its line."""
    outside: Mask
    """The point is not in B at all, so its match cannot be correct."""

    @classmethod
    def of(cls, matches: Matches, findings: Findings, true_xy: Floats, is_located: Mask) -> Self:
        is_right, is_wrong = findings.among(PASSED), findings.among(FAILED)
        verdict = np.select(
            [is_right, is_wrong], [Verdict.CORRECT, Verdict.INCORRECT], Verdict.UNJUDGED
        )
        error = np.hypot(*(matches.xy_b - true_xy).T)
        outside = is_wrong & is_located & ~matches.b.photo.contains(true_xy, margin=-0.5)
        return cls(verdict.astype(np.uint8), findings, true_xy, error, is_located, outside)
