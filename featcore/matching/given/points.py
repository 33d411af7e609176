"""The points that a user brings for two photos, and how they make matches."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from featcore.base.arrays import Array, Floats, Integers
from featcore.features.extractor import Budget
from featcore.features.keypoints import Features, Keypoints
from featcore.features.precomputed.arrays import own_keypoints
from featcore.images.coordinates import project, translation
from featcore.images.decoding import Size
from featcore.images.photo import Photo, resizing
from featcore.matching.given.frames import matched_size
from featcore.matching.matcher import NearestNeighbourMatcher
from featcore.matching.matches import Matches
from featcore.matching.neighbours import NONE


@dataclass(frozen=True, eq=False)
class Given(ABC):
    xy_a: Floats
    xy_b: Floats
    """All keypoints, matched or not."""
    ignores_exif: tuple[bool, ...] = field(default=(False, False), kw_only=True)
    """Whether they are in each photo as its file stores it, as COLMAP's and hloc's are."""

    def swapped(self) -> Self:
        return replace(self, xy_a=self.xy_b, xy_b=self.xy_a, ignores_exif=self.ignores_exif[::-1])

    def moved(self, to_a: Floats, to_b: Floats) -> Self:
        return replace(self, xy_a=project(to_a, self.xy_a), xy_b=project(to_b, self.xy_b))

    @property
    def is_normalised(self) -> bool:
        """From −1 to 1 across each photo, as RoMa's are. No pixels look so."""
        every = np.vstack([self.xy_a, self.xy_b])
        return bool(len(every)) and every.min() < -0.1 and np.abs(every).max() < 1.1

    def in_pixels(self, sizes: Sequence[Size], stated: str = "") -> Self:
        """Of photos of these sizes. `stated` spells the size at which they were matched."""
        if self.is_normalised:
            return self.moved(
                *(resizing((2, 2), size) @ translation(np.full(2, 0.5)) for size in sizes)
            )
        made = [matched_size(stated, *each) for each in enumerate(sizes)] if stated else sizes
        return self.moved(*map(resizing, made, sizes, strict=True))

    def upright(self, a: Photo, b: Photo, stated: str = "") -> Self:
        """In original pixels."""
        sides = list(zip((a, b), self.ignores_exif, strict=True))
        sized = self.in_pixels(
            [p.stored_size if turn else p.original_size for p, turn in sides], stated
        )
        return sized.moved(
            *(np.linalg.inv(p.to_stored) if turn else np.eye(3) for p, turn in sides)
        )

    def match(self, a: Photo, b: Photo, distinct: bool = False) -> Matches:
        """For points in original pixels."""
        return self.moved(a.shrinking, b.shrinking).as_matches(a, b, distinct)

    @abstractmethod
    def as_matches(self, a: Photo, b: Photo, distinct: bool = False) -> Matches:
        """For points in pixels of the working copies."""


@dataclass(frozen=True, eq=False)
class GivenFeatures(Given):
    descriptors: tuple[Array, Array]

    def swapped(self) -> Self:
        return replace(super().swapped(), descriptors=self.descriptors[::-1])

    def as_matches(self, a: Photo, b: Photo, distinct: bool = False) -> Matches:
        """A file's order need not be best first, so no budget cuts them."""
        sides = zip((a, b), (self.xy_a, self.xy_b), self.descriptors, strict=True)
        found = (Budget(len(xy), distinct).spend(p, own_keypoints(xy, d)) for p, xy, d in sides)
        return NearestNeighbourMatcher().match(*found)


@dataclass(frozen=True, eq=False)
class GivenMatches(Given):
    rows: Integers
    """(n, 2): each match's row in A, and in B."""
    merit: Floats
    score: str = "confidence"
    """What the merit is: a confidence or a distance."""

    def swapped(self) -> Self:
        return replace(super().swapped(), rows=self.rows[:, ::-1])

    def reversed(self) -> Self:
        """With the worst taken for the best. The values stay the file's own where they can."""
        if (self.merit < 0).any():
            return replace(self, merit=-self.merit)
        return replace(self, score="distance" if self.score == "confidence" else "confidence")

    def as_matches(self, a: Photo, b: Photo, distinct: bool = False) -> Matches:
        """A keypoint of A with several matches gets a row for each."""
        is_allowed = a.allows(self.xy_a)[self.rows[:, 0]] & b.allows(self.xy_b)[self.rows[:, 1]]
        (in_a, in_b), merit = self.rows[is_allowed].T, self.merit[is_allowed]
        alone = np.setdiff1d(np.arange(len(self.xy_a)), in_a)
        index = np.append(in_a, alone)
        order = np.argsort(index, kind="stable")
        return Matches.chosen(
            Features.bare(a, Keypoints.at(self.xy_a[index[order]], index=index[order])),
            Features.bare(b, Keypoints.at(self.xy_b)),
            np.append(in_b, np.full(len(alone), NONE))[order],
            **{self.score: np.append(merit, np.zeros(len(alone)))[order]},
        )
