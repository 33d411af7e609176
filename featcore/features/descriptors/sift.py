"""SIFT's descriptor: 4 × 4 histograms of 8 gradient directions (Lowe, 2004), from OpenCV."""

from dataclasses import dataclass

import cv2
import numpy as np

from featcore.base.arrays import Array
from featcore.features import opencv
from featcore.features.keypoints import Keypoints
from featcore.features.opencv import BASE_SIGMA, LAYERS
from featcore.features.pairing import Descriptor
from featcore.images.photo import Photo


@dataclass(frozen=True)
class SiftDescriptor(Descriptor):
    label = "SIFT"

    def describe(self, photo: Photo, keypoints: Keypoints) -> Array:
        # Another detector's point is described on the level whose blur suits its scale.
        sigma = keypoints.scale * opencv.SIFT.unit_size / 2
        level = np.rint(LAYERS * np.log2(sigma / BASE_SIGMA)).clip(0).astype(int)
        octave, layer = np.divmod(level, LAYERS)
        packed = octave | layer << 8
        rows = opencv.describe(cv2.SIFT.create(), opencv.SIFT, photo.grey, keypoints, packed)
        return rows.astype(np.float32)  # as bytes they would pass for bits
