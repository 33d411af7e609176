"""Keypoints and their descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from featcore.base.arrays import Array, Floats, Integers, Mask, ReadOnly, first_at_each
from featcore.images.photo import Photo


@dataclass(frozen=True, eq=False)
class Keypoints(ReadOnly):
    """One row a keypoint, in pixels of the working copy."""

    xy: Floats
    """(n, 2): x to the right, y down, pixel centres on integers."""
    scale: Floats
    """How large the feature is: 1 for a corner found at full resolution, 2 at half, and so on."""
    angle: Floats
    """Direction in radians, from the x axis towards the y axis."""
    response: Floats
    """Strength, in the unit of the detector's threshold."""
    family: str = ""
    """Names the descriptor in `native`."""
    native: Array | None = None
    """SIFT and ORB describe as they detect; doing it apart would build their pyramid twice."""
    index: Integers | None = None
    """For a user's own: each one's row in their file."""

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, rows: Integers | Mask | slice) -> Self:
        columns: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **columns)

    @property
    def numbers(self) -> Integers:
        """What exports call them."""
        return np.arange(len(self)) if self.index is None else self.index

    @staticmethod
    def at(xy: Floats, **more: Any) -> Keypoints:
        """Points of which little more than the position is known."""
        ones = np.ones(len(xy))
        return replace(Keypoints(xy.astype(float), ones, 0 * ones, ones), **more)

    @staticmethod
    def joined(parts: Sequence[Keypoints]) -> Keypoints:
        columns = ((each.xy, each.scale, each.angle, each.response) for each in parts)
        xy, scale, angle, response = map(np.concatenate, zip(*columns, strict=True))
        return Keypoints(xy, scale, angle, response)

    def strongest(self, limit: int) -> Self:
        return self[np.argsort(-self.response, kind="stable")[:limit]]

    def strongest_rows(self, limit: int) -> Integers:
        """Those of `strongest`, in their present order."""
        return np.sort(np.argsort(-self.response, kind="stable")[:limit])

    def within_mask(self, photo: Photo) -> Self:
        return self if photo.mask is None else self[photo.allows(self.xy)]

    def distinct(self) -> Self:
        """The first keypoint at each position. SIFT repeats a point for each of its directions."""
        return self[first_at_each(self.xy)]


@dataclass(frozen=True, eq=False)
class Features(ReadOnly):
    """The described keypoints of one photo."""

    photo: Photo
    keypoints: Keypoints
    descriptors: Array
    """One row a keypoint: float32, or uint8 for bits packed eight to a byte."""
    dropped: int = 0
    """Keypoints left out because their patch crosses the photo's border."""

    @classmethod
    def bare(cls, photo: Photo, keypoints: Keypoints) -> Self:
        """Without descriptors."""
        return cls(photo, keypoints, np.empty((len(keypoints), 0), np.float32))

    @classmethod
    def none(cls, photo: Photo) -> Self:
        return cls.bare(photo, Keypoints.at(np.empty((0, 2))))

    def __len__(self) -> int:
        return len(self.keypoints)
