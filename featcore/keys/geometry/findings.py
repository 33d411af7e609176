"""The tests that decide a verdict, so that each match can show its own, with number and limit."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Self

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask, ReadOnly


class Outcome(IntEnum):
    UNKNOWN = 0
    NEAR = auto()
    CLICKED = auto()
    ON_LINE = auto()
    PLACED = auto()
    FAR = auto()
    OFF_LINE = auto()
    MISPLACED = auto()
    NEAR_FIT = auto()
    NEAR_LINE = auto()
    UNPLACED = auto()
    NEAR_PLACE = auto()
    EXCUSED = auto()


PASSED = Outcome.NEAR, Outcome.CLICKED, Outcome.ON_LINE, Outcome.PLACED
FAILED = Outcome.FAR, Outcome.OFF_LINE, Outcome.MISPLACED
UNCONFIRMED = Outcome.NEAR_FIT, Outcome.NEAR_LINE, Outcome.UNPLACED, Outcome.NEAR_PLACE
"""The match passes what the key can test there, which is not enough to call it correct."""

_WITHIN, _BEYOND = "within the limit of {limit} px", "beyond the limit of {limit} px"
_FROM_LINE = "It is {measured} px from its epipolar line"
_ALONG = "Along its epipolar line, it is {measured} px from where the anchors put it"

SENTENCES = {
    Outcome.UNKNOWN: "The answer key does not know where this point goes.",
    Outcome.NEAR: f"It is {{measured}} px from the true position, {_WITHIN}.",
    Outcome.CLICKED: f"It is {{measured}} px from the partner that was clicked, {_WITHIN}.",
    Outcome.ON_LINE: f"{_FROM_LINE}, {_WITHIN}.",
    Outcome.PLACED: f"{_ALONG}, {_WITHIN} here.",
    Outcome.FAR: f"It is {{measured}} px from the true position, {_BEYOND}.",
    Outcome.OFF_LINE: f"{_FROM_LINE}, {_BEYOND}.",
    Outcome.MISPLACED: f"{_ALONG}, {_BEYOND} here.",
    Outcome.NEAR_FIT: f"It is {{measured}} px off the fit to the clicks: too far to confirm, "
    f"but {_WITHIN} for a mistake.",
    Outcome.NEAR_LINE: f"{_FROM_LINE}: too far to confirm, but {_WITHIN} for a mistake.",
    Outcome.UNPLACED: f"{_FROM_LINE}, {_WITHIN}, but no anchors agree on its place along that.",
    Outcome.NEAR_PLACE: f"{_ALONG}: too far to confirm, but {_WITHIN} for a mistake.",
    Outcome.EXCUSED: f"It is {{measured}} px off, {_BEYOND}, but it follows another surface, or "
    "a thing that moved.",
}

type Test = tuple[Mask, Outcome, Floats, Floats | float]
"""The matches that it decides, the outcome, the distance measured and its limit."""


@dataclass(frozen=True, eq=False)
class Findings(ReadOnly):
    """One row a match."""

    outcome: Integers
    measured: Floats
    limit: Floats

    @classmethod
    def first_of(cls, tests: Sequence[Test]) -> Self:
        """For each match, the first test that decides it."""
        decides, outcomes, measured, limits = zip(*tests, strict=True)
        numbers = (np.select(decides, each, np.nan) for each in (measured, limits))
        return cls(np.select(decides, outcomes, Outcome.UNKNOWN), *numbers)

    def among(self, outcomes: Sequence[Outcome]) -> Mask:
        return np.isin(self.outcome, outcomes)

    def overruled(self, test: Test) -> Self:
        decides, outcome, measured, limit = test
        return type(self)(
            np.where(decides, outcome, self.outcome),
            np.where(decides, measured, self.measured),
            np.where(decides, limit, self.limit),
        )

    def scaled(self, factor: float) -> Self:
        return type(self)(self.outcome, self.measured * factor, self.limit * factor)
