"""What every answer key provides, and the key that knows nothing."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

from featcore.base.arrays import Floats, ReadOnly


@dataclass(frozen=True, eq=False, kw_only=True)
class AnswerKey(ReadOnly, ABC):
    kind: ClassVar[str]

    source: Literal["given", "estimated"] | None = "given"
    reason: str = ""
    """Where the key comes from, or why there is none, in a sentence fit to show."""
    evidence: tuple[str, ...] = ()
    """For an estimated key, what was found on the way."""

    def locate(self, xy_a: Floats) -> Floats:
        """Where points of A lie in B: (n, 2), NaN where the key cannot name one place."""
        return np.full(xy_a.shape, np.nan)

    def nearest_allowed(self, xy_a: Floats, xy_b: Floats) -> Floats:
        """Of the places in B where the key allows each point of A to be, the nearest to `xy_b`."""
        return self.locate(xy_a)

    def errors(self, xy_a: Floats, xy_b: Floats) -> Floats:
        return np.asarray(np.hypot(*(xy_b - self.nearest_allowed(xy_a, xy_b)).T))

    @abstractmethod
    def swapped(self) -> Self:
        """The key from B to A."""

    def summary(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "source": self.source,
            "a_to_b": None,
            "reason": self.reason,
            "evidence": list(self.evidence),
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class NoKey(AnswerKey):
    kind = "none"

    source: None = None

    def swapped(self) -> Self:
        return self


UNWANTED = NoKey(reason="No answer key was asked for.")
