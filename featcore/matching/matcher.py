"""What every way from two photos' features to matches provides, and the usual one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from featcore.base.parameters import Parameters
from featcore.features.keypoints import Features
from featcore.features.weights import Weights
from featcore.matching.matches import Matches
from featcore.matching.neighbours import NONE, two_nearest


class Matcher(Parameters, ABC):
    name: ClassVar[str]
    """The prefix of its parameters."""
    scores: ClassVar[tuple[str, ...]]
    """Those of `SCORES` that its matches can be ranked by. The first is the default."""
    needs: ClassVar[tuple[Weights, ...]] = ()
    """The trained weights that it cannot run without."""

    @abstractmethod
    def match(self, a: Features, b: Features) -> Matches:
        """One row for each keypoint of A."""


@dataclass(frozen=True)
class NearestNeighbourMatcher(Matcher):
    name = "nearest"
    scores = ("ratio", "distance", "relative", "fginn", "consistency")

    def match(self, a: Features, b: Features) -> Matches:
        return Matches(a, b, two_nearest(a.descriptors, b.descriptors))


@dataclass(frozen=True)
class NoMatcher(Matcher):
    """Stands for one that has failed."""

    name = "none"
    scores: tuple[str, ...]  # type: ignore[misc]

    def match(self, a: Features, b: Features) -> Matches:
        return Matches.chosen(a, b, np.full(len(a), NONE))
