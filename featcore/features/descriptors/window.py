"""The simplest descriptors: the pixels around the keypoint, as they are or normalised."""

from dataclasses import dataclass

import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.base.parameters import parameter
from featcore.features.keypoints import Keypoints
from featcore.features.pairing import Descriptor
from featcore.images.patches import grid, sample, standardise
from featcore.images.photo import Photo


@dataclass(frozen=True)
class WindowDescriptor(Descriptor):
    """The squared distance between two raw windows is their sum of squared differences."""

    label = "Raw window"

    size: int = parameter(
        5, "Window size (px)", "Side of the square of pixels.", choices=tuple(range(1, 42, 2))
    )
    colour: bool = parameter(True, "Colour", "Use red, green and blue, and not only grey.")

    def margin(self, keypoints: Keypoints) -> float:
        return self.size // 2

    def windows(self, photo: Photo, keypoints: Keypoints) -> Array:
        """(n, size, size) or (n, size, size, 3). Floats: differences of uint8 would wrap around."""
        image = (photo.rgb if self.colour else photo.grey).astype(np.float32)
        return sample(image, grid(keypoints.xy, self.size, spacing=1))

    def describe(self, photo: Photo, keypoints: Keypoints) -> Array:
        return self.windows(photo, keypoints).reshape(-1, self.size**2 * (3 if self.colour else 1))


@dataclass(frozen=True)
class NormalisedWindowDescriptor(WindowDescriptor):
    """For unit vectors of zero mean, d² = 2 − 2·correlation: the nearest is the best correlated."""

    label = "Normalised window"

    def describe(self, photo: Photo, keypoints: Keypoints) -> Array:
        rows = standardise(super().describe(photo, keypoints))
        return np.asarray(rows / rows.shape[1] ** 0.5)

    def correlation(self, distance: Floats) -> Floats:
        return 1 - distance**2 / 2
