"""Keypoints and their descriptors, and what a detector and a descriptor must do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from featcore.arrays import Array, Floats, Integers, Mask, ReadOnly
from featcore.images import Photo
from featcore.parameters import Parameters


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
    """Strength, in the detector's own unit."""
    family: str = ""
    """Names the descriptor in `native`."""
    native: Array | None = None
    """SIFT and ORB describe as they detect; doing it apart would build their pyramid twice."""

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, rows: Integers | Mask | slice) -> Self:
        columns: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **columns)

    def strongest(self, limit: int) -> Self:
        return self[np.argsort(-self.response, kind="stable")[:limit]]

    def distinct(self) -> Self:
        """The first keypoint at each position. SIFT repeats a point for each of its directions."""
        _, first = np.unique(self.xy @ np.array([1, 1j]), return_index=True)
        return self[np.sort(first)]


@dataclass(frozen=True, eq=False)
class Features(ReadOnly):
    """The described keypoints of one photo."""

    photo: Photo
    keypoints: Keypoints
    descriptors: Array
    """One row a keypoint: float32, or uint8 for bits packed eight to a byte."""
    dropped: int = 0
    """Keypoints left out because their patch crosses the photo's border."""

    def __len__(self) -> int:
        return len(self.keypoints)


class Detector(Parameters, ABC):
    label: ClassVar[str]

    @abstractmethod
    def detect(self, photo: Photo, limit: int) -> Keypoints:
        """At most `limit` keypoints, strongest first."""


class Descriptor(Parameters, ABC):
    label: ClassVar[str]

    def margin(self, keypoints: Keypoints) -> Floats | float:
        """How far from the border each keypoint must be, in pixels."""
        return 0.0

    @abstractmethod
    def describe(self, photo: Photo, keypoints: Keypoints) -> Array:
        """One row for each keypoint, in their order."""


def extract(photo: Photo, keypoints: Keypoints, descriptor: Descriptor) -> Features:
    """Describe the keypoints that have room for it, and count the others."""
    has_room = photo.contains(keypoints.xy, descriptor.margin(keypoints))
    usable = keypoints if has_room.all() else keypoints[has_room]
    return Features(photo, usable, descriptor.describe(photo, usable), len(keypoints) - len(usable))
