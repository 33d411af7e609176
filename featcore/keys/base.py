"""What every answer key provides, and the key that knows nothing."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from featcore.arrays import Floats, ReadOnly


@dataclass(frozen=True, eq=False, kw_only=True)
class AnswerKey(ReadOnly, ABC):
    kind: ClassVar[str]

    source: Literal["given", "estimated"] | None = "given"
    reason: str = ""
    """Where the key comes from, or why there is none, in a sentence fit to show."""

    @abstractmethod
    def locate(self, xy_a: Floats) -> Floats:
        """Where points of A lie in B: (n, 2), NaN where the key does not know."""

    def summary(self) -> dict[str, Any]:
        return {"kind": self.kind, "source": self.source, "a_to_b": None, "reason": self.reason}


@dataclass(frozen=True, eq=False, kw_only=True)
class NoKey(AnswerKey):
    kind = "none"

    source: None = None

    def locate(self, xy_a: Floats) -> Floats:
        return np.full_like(xy_a, np.nan)
