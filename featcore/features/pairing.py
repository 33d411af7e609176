"""The classic extractor: a detector finds keypoints, and a descriptor describes them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.base.parameters import Parameter, Parameters, parameter
from featcore.base.runner import Runner
from featcore.features.extractor import BEFORE_MASK, Budget, Extractor
from featcore.features.keypoints import Features, Keypoints
from featcore.images.photo import Photo


def relative_threshold(default: float) -> float:
    """The `threshold` of a detector whose responses are fractions of the largest."""
    explanation = "As a fraction of the largest response in the photo."
    return parameter(default, "Minimum response", explanation, between=(1e-6, 1), step=1e-4)


class Detector(Parameters, ABC):
    label: ClassVar[str]
    response_label: ClassVar[str] = "Response ÷ largest response"
    describes_too: ClassVar[bool] = False
    """If so, spare keypoints would cost as much as wanted ones."""
    uses_all_cores: ClassVar[bool] = False
    """If not, the two photos are best done in parallel."""

    threshold: float
    """Every detector has this parameter, and keeps only keypoints whose response is above it."""

    @abstractmethod
    def detect(self, photo: Photo, limit: int) -> Keypoints:
        """At most `limit` keypoints, best first."""

    def shortlist_with(self, run: Runner, photo: Photo, count: int) -> Keypoints:
        """`shortlist` as stages. Override it where one run can serve many settings."""
        return run(shortlist, photo, self, count)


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
        nowhere = Keypoints.at(np.empty((0, 2)))
        return int(self.describe(Photo(np.zeros((1, 1), np.uint8), (1, 1)), nowhere).shape[1])

    def correlation(self, distance: Floats) -> Floats | None:
        """The cross-correlation that a distance stands for, if it stands for one."""
        return None


@dataclass(frozen=True)
class Pairing(Extractor):
    detector_name: str
    descriptor_name: str
    detector: Detector
    descriptor: Descriptor

    @property
    def name(self) -> str:
        return self.descriptor_name

    @property
    def pairing(self) -> Self:
        return self

    @property
    def uses_all_cores(self) -> bool:
        return self.detector.uses_all_cores

    def extract(self, photo: Photo, budget: Budget) -> Features:
        return self.extract_with(Runner(), photo, budget)

    def extract_with(self, run: Runner, photo: Photo, budget: Budget) -> Features:
        """Detection is a stage of its own, so that descriptors share it."""
        found = self.detector.shortlist_with(run, photo, budget.max_keypoints)
        return run(describe, photo, found, self.descriptor, budget)

    def parameters(self) -> dict[str, Parameter]:
        return self.detector.named(self.detector_name) | self.descriptor.named(self.descriptor_name)

    def configured(self, values: Mapping[str, object]) -> Self:
        return replace(
            self,
            detector=self.detector.changed(self.detector_name, values),
            descriptor=self.descriptor.changed(self.descriptor_name, values),
        )


def shortlist(photo: Photo, detector: Detector, count: int) -> Keypoints:
    """The best `count` keypoints, and spares to replace those that a descriptor cannot use."""
    wanted = count if detector.describes_too else 2 * count
    if photo.mask is None:
        return detector.detect(photo, wanted)
    return detector.detect(photo, max(wanted, BEFORE_MASK)).within_mask(photo)[:wanted]


def describe(photo: Photo, found: Keypoints, descriptor: Descriptor, budget: Budget) -> Features:
    """Describe the best keypoints whose patches fit in the photo, and count those passed over."""
    keypoints, limit = found.distinct() if budget.distinct else found, budget.max_keypoints
    rows = np.flatnonzero(photo.contains(keypoints.xy, descriptor.margin(keypoints)))[:limit]
    budget.check(len(rows), descriptor.length)
    considered = rows[-1] + 1 if len(rows) == limit else len(keypoints)
    usable = keypoints if len(rows) == len(keypoints) else keypoints[rows]
    return Features(photo, usable, descriptor.describe(photo, usable), int(considered) - len(rows))
