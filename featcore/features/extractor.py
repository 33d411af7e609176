"""What every way from a photo to its features provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from featcore.base.errors import InputError
from featcore.base.parameters import Parameter, Parameters
from featcore.base.runner import Runner
from featcore.features.keypoints import Features, Keypoints
from featcore.features.weights import Weights
from featcore.images.photo import Photo

BEFORE_MASK = 50_000
"""Keypoints to look for under a mask, so that the budget is not spent on those that it hides."""


@dataclass(frozen=True)
class Budget:
    max_keypoints: int
    distinct: bool = False
    """Whether to keep only the first keypoint at each position."""
    max_numbers: float = math.inf
    """In all of one photo's descriptors, where a server is shared."""

    def spend(self, photo: Photo, found: Keypoints) -> Features:
        """For keypoints that come with their descriptors in `native`. Their order stays."""
        found = found.within_mask(photo)
        found = found.distinct() if self.distinct else found
        found = found[found.strongest_rows(self.max_keypoints)]
        assert found.native is not None
        self.check(*found.native.shape)
        return Features(photo, found, found.native)

    def check(self, count: int, length: int) -> None:
        """The largest window at the largest budget would take gigabytes to search."""
        if count * length > self.max_numbers:
            raise InputError(
                f"{count} descriptors of {length} numbers are more than a shared server should "
                f"search. Lower the keypoint budget to {int(self.max_numbers // length)}, or use "
                "the command line."
            )


class Part(Parameters):
    """An extractor or a matcher."""

    needs: ClassVar[tuple[Weights, ...]] = ()
    """The trained weights that it cannot run without."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The prefix of its parameters. An extractor's names its kind of descriptor."""

    def parameters(self) -> dict[str, Parameter]:
        return self.named(self.name)

    def configured(self, values: Mapping[str, object]) -> Self:
        """A copy with those of the `values` that are among its `parameters`."""
        return self.changed(self.name, values)

    def limits(self, memory: int) -> dict[str, float]:
        """The most that parameters may be, for it to run in so many bytes."""
        return {}


class Extractor(Part, ABC):
    usual_ratio: ClassVar[float | None] = None
    """Where the ratio's default threshold does not suit its descriptors."""

    @abstractmethod
    def extract(self, photo: Photo, budget: Budget) -> Features:
        """At most the budget's keypoints, with their descriptors."""

    def extract_with(self, run: Runner, photo: Photo, budget: Budget) -> Features:
        """`extract` as stages. Override it where several extractors can share an early one."""
        return run(type(self).extract, self, photo, budget)

    @property
    def pairing(self) -> Any:
        """Its detector with its descriptor, if it can be taken apart."""
        return None

    @property
    def uses_all_cores(self) -> bool:
        """If not, two photos are best done in parallel."""
        return False
