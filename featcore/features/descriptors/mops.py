"""MOPS: multi-scale oriented patches (Brown, Szeliski and Winder, 2005).

A 40 × 40 window is reduced to 8 × 8 samples. Each step buys one kind of tolerance:

    turn the window to the keypoint's orientation   rotation
    blur before sampling every 5 px                 small errors of position
    subtract the mean, divide by the deviation      brightness and contrast
"""

from dataclasses import dataclass

import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.base.parameters import parameter
from featcore.features.keypoints import Keypoints
from featcore.features.pairing import Descriptor
from featcore.images.patches import blur, grid, pyramid, sample, standardise
from featcore.images.photo import Photo

SAMPLES = 8
SPACING = 5.0
BLUR_SIGMA = SPACING / 2  # detail finer than the samples would alias


@dataclass(frozen=True)
class MopsDescriptor(Descriptor):
    def describe(self, photo: Photo, keypoints: Keypoints) -> Array:
        rows = self.patches(photo, keypoints).reshape(-1, SAMPLES**2)
        return standardise(rows) if self.normalise else rows

    def patches(self, photo: Photo, keypoints: Keypoints, count: int = SAMPLES) -> Array:
        """Each keypoint's window as count × count samples."""
        side = SAMPLES * SPACING * keypoints.scale
        angle = keypoints.angle if self.rotate else 0.0
        points = grid(keypoints.xy, count, side / count, angle)
        if not self.blur:
            return sample(photo.grey.astype(np.float32), points)

        # On its own pyramid level every keypoint has about scale 1, so one blur suits them all.
        own_level = np.rint(np.log2(keypoints.scale)).clip(0).astype(int)
        patches = np.empty((len(keypoints), count, count), np.float32)
        for level, image in enumerate(pyramid(photo.grey, own_level.max(initial=0) + 1)):
            here = own_level == level
            patches[here] = sample(blur(image, BLUR_SIGMA), points[here] / 2**level)
        return patches

    def margin(self, keypoints: Keypoints) -> Floats:
        """The circle inside the grid must fit. The grid's corners may see a mirrored border."""
        return keypoints.scale * SPACING * (SAMPLES - 1) / 2

    def correlation(self, distance: Floats) -> Floats | None:
        """For n numbers of zero mean and unit variance, d² = 2n · (1 − correlation)."""
        return 1 - distance**2 / (2 * SAMPLES**2) if self.normalise else None

    # The parameters, as the controls and the command's options show them.

    label = "MOPS"
    rotate: bool = parameter(True, "Rotation", "Turn the window to the keypoint's orientation.")
    blur: bool = parameter(
        True, "Blur", "Sample a blurred photo, so that a small shift matters less."
    )
    normalise: bool = parameter(True, "Normalisation", "Zero mean and unit variance.")
