"""What every way from two photos' features to matches provides, and the usual one."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from featcore.features.extractor import Part
from featcore.features.keypoints import Features
from featcore.matching.matches import Matches
from featcore.matching.neighbours import two_nearest


class Matcher(Part, ABC):
    scores: ClassVar[tuple[str, ...]]
    """Those of `SCORES` that its matches can be ranked by. The first is the default."""

    @abstractmethod
    def match(self, a: Features, b: Features) -> Matches:
        """One row for each keypoint of A."""


@dataclass(frozen=True)
class NearestNeighbourMatcher(Matcher):
    name = "nearest"
    scores = ("ratio", "distance", "relative", "fginn", "consistency")

    def match(self, a: Features, b: Features) -> Matches:
        return Matches(a, b, two_nearest(a.descriptors, b.descriptors))
