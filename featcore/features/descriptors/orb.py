"""ORB's descriptor: 256 brightness comparisons turned to the point's direction, from OpenCV."""

from dataclasses import dataclass

import cv2
import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.features import opencv
from featcore.features.keypoints import Keypoints
from featcore.features.pairing import Descriptor
from featcore.images.photo import Photo

LEVEL_STEP = 1.2
BORDER = 32.0  # OpenCV silently drops points nearer the border than this


@dataclass(frozen=True)
class OrbDescriptor(Descriptor):
    label = "ORB"

    def margin(self, keypoints: Keypoints) -> Floats | float:
        if keypoints.family == opencv.ORB.name:
            return 0.0
        return np.maximum(BORDER, keypoints.scale * opencv.ORB.unit_size / 2)

    def describe(self, photo: Photo, keypoints: Keypoints) -> Array:
        level = np.rint(np.log(keypoints.scale) / np.log(LEVEL_STEP)).clip(0).astype(int)
        return opencv.describe(cv2.ORB.create(), opencv.ORB, photo.grey, keypoints, level)
