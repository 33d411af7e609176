"""RootSIFT (Arandjelović and Zisserman, 2012): the square root of SIFT scaled to sum 1.

Euclidean distance then compares the histograms by the Hellinger kernel, in which one large bin
no longer outweighs many small ones.
"""

from dataclasses import dataclass

import numpy as np

from featcore.base.arrays import Array
from featcore.features.descriptors.sift import SiftDescriptor
from featcore.features.keypoints import Keypoints
from featcore.images.photo import Photo


@dataclass(frozen=True)
class RootSiftDescriptor(SiftDescriptor):
    label = "RootSIFT"

    def describe(self, photo: Photo, keypoints: Keypoints) -> Array:
        histograms = super().describe(photo, keypoints)
        return np.asarray(np.sqrt(histograms / histograms.sum(axis=1, keepdims=True).clip(1)))
