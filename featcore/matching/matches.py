"""Every keypoint of A with its nearest neighbour in B."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask, ReadOnly
from featcore.features.keypoints import Features
from featcore.images.photo import Photo
from featcore.matching.neighbours import NONE, Neighbours, farthest_distances


@dataclass(frozen=True, eq=False)
class Matches(ReadOnly):
    """One row for each keypoint of A. It holds no verdict, so no score can see the key."""

    a: Features
    b: Features
    neighbours: Neighbours
    confidence: Floats | None = None
    """From a matcher that names one partner, and says how sure it is. Higher is better."""

    @classmethod
    def chosen(
        cls,
        a: Features,
        b: Features,
        partners: Integers,
        confidence: Floats | None = None,
        distance: Floats | None = None,
    ) -> Self:
        """For a matcher that knows no second candidate. `partners` holds rows of B, or −1."""
        unknown = np.full(len(a), np.nan)
        d1 = unknown if distance is None else distance
        # Of several matches to one keypoint of B, the best passes the cross-check.
        order = np.argsort(d1 if confidence is None else -confidence, kind="stable")
        mutual = np.zeros(len(a), bool)
        mutual[order[np.unique(partners[order], return_index=True)[1]]] = True
        found = Neighbours(
            partners, np.full(len(a), NONE), d1, unknown, mutual & (partners != NONE)
        )
        return cls(a, b, found, confidence)

    @classmethod
    def none(cls, a: Photo, b: Photo) -> Self:
        return cls.chosen(Features.none(a), Features.none(b), np.empty(0, int))

    def __len__(self) -> int:
        return len(self.a)

    @property
    def exists(self) -> Mask:
        """False where the matcher found no partner in B."""
        return np.asarray(self.neighbours.nearest != NONE)

    @property
    def has_rivals(self) -> bool:
        """Whether the matcher looked for second candidates, so that there is a ratio."""
        return not np.isnan(self.neighbours.d2).any()

    def only(self, rows: Integers) -> Self:
        a = replace(self.a, keypoints=self.a.keypoints[rows], descriptors=self.a.descriptors[rows])
        found = Neighbours(*(column[rows] for column in vars(self.neighbours).values()))
        return type(self)(
            a, self.b, found, None if self.confidence is None else self.confidence[rows]
        )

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
        return np.vstack([self.b.keypoints.xy, [np.nan, np.nan]]).take(self.neighbours.nearest, 0)
