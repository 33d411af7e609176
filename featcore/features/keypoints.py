"""Keypoints and their descriptors, and what a detector and a descriptor must do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from featcore.base.arrays import Array, Floats, Integers, Mask, ReadOnly, first_at_each
from featcore.base.parameters import Parameters, parameter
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

    def __len__(self) -> int:
        return len(self.xy)

    def __getitem__(self, rows: Integers | Mask | slice) -> Self:
        columns: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **columns)

    @staticmethod
    def joined(parts: Sequence["Keypoints"]) -> "Keypoints":
        columns = ((each.xy, each.scale, each.angle, each.response) for each in parts)
        xy, scale, angle, response = map(np.concatenate, zip(*columns, strict=True))
        return Keypoints(xy, scale, angle, response)

    def strongest(self, limit: int) -> Self:
        return self[np.argsort(-self.response, kind="stable")[:limit]]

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

    def __len__(self) -> int:
        return len(self.keypoints)


def relative_threshold(default: float) -> float:
    """The `threshold` of a detector whose responses are shares of the largest."""
    explanation = "As a fraction of the largest response in the photo."
    return parameter(default, "Minimum response", explanation, between=(1e-6, 1), step=1e-4)


class Detector(Parameters, ABC):
    label: ClassVar[str]
    response_label: ClassVar[str] = "Response ÷ largest response"
    describes_too: ClassVar[bool] = False
    """If so, spare keypoints would cost as much as wanted ones."""
    uses_all_cores: ClassVar[bool] = False
    """If not, the two photos are best done side by side."""

    threshold: float
    """Every detector has this parameter, and keeps only keypoints whose response is above it."""

    @abstractmethod
    def detect(self, photo: Photo, limit: int) -> Keypoints:
        """At most `limit` keypoints, best first."""

    def for_side(self, side: int) -> "Detector":
        """The detector for photo A (0) or B (1). Only keypoints read from files differ."""
        return self

    def allowance(self, budget: int) -> int:
        """How many keypoints this detector may keep, under the keypoint budget."""
        return budget

    def shortlist(self, photo: Photo, budget: int) -> Keypoints:
        """The budget's keypoints, and spares to replace those that a descriptor cannot use."""
        return self.detect(photo, budget if self.describes_too else 2 * budget)


class Descriptor(Parameters, ABC):
    label: ClassVar[str]

    def margin(self, keypoints: Keypoints) -> Floats | float:
        """How far from the border each keypoint must be, in pixels."""
        return 0.0

    @abstractmethod
    def describe(self, photo: Photo, keypoints: Keypoints) -> Array:
        """One row for each keypoint, in their order."""

    @property
    def length(self) -> int:
        """Of one row."""
        nowhere = Keypoints(np.empty((0, 2)), np.empty(0), np.empty(0), np.empty(0))
        return int(self.describe(Photo(np.zeros((1, 1), np.uint8), (1, 1)), nowhere).shape[1])

    def correlation(self, distance: Floats) -> Floats | None:
        """The cross-correlation that a distance stands for, if it stands for one."""
        return None


def extract(
    photo: Photo, shortlist: Keypoints, descriptor: Descriptor, budget: int, distinct: bool
) -> Features:
    """Describe the best keypoints that have room for it, and count those passed over."""
    keypoints = shortlist.distinct() if distinct else shortlist
    fits = photo.contains(keypoints.xy, descriptor.margin(keypoints))
    rows = np.flatnonzero(fits)[:budget]
    considered = rows[-1] + 1 if len(rows) == budget else len(keypoints)
    usable = keypoints if len(rows) == len(keypoints) else keypoints[rows]
    return Features(photo, usable, descriptor.describe(photo, usable), int(considered) - len(rows))
