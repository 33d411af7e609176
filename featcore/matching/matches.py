"""Every keypoint of A with its nearest neighbour in B."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featcore.base.arrays import Floats, Mask, ReadOnly
from featcore.features.keypoints import Features
from featcore.matching.neighbours import NONE, Neighbours, farthest_distances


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
        """False where the matcher found no partner in B."""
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
        """NaN where there is no match."""
        return np.vstack([self.b.keypoints.xy, [np.nan, np.nan]])[self.neighbours.nearest]
