"""FAST (Rosten and Drummond, 2006), from OpenCV: nine pixels in a row, on a ring of sixteen, that
are all brighter or all darker than its centre."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from featcore import opencv
from featcore.detectors.direction import gradient_direction
from featcore.features import Detector, Keypoints
from featcore.images import Photo
from featcore.parameters import parameter


@dataclass(frozen=True)
class FastDetector(Detector):
    label = "FAST"
    response_label = "Difference from the centre (grey levels)"

    threshold: float = parameter(
        20.0,
        "Minimum contrast",
        "Grey levels by which the ring must differ from its centre.",
        between=(5, 150),
        step=1,
    )

    def detect(self, photo: Photo, limit: int) -> Keypoints:
        fast = cv2.FastFeatureDetector.create(int(self.threshold))
        found = opencv.detect(fast, opencv.FAST, photo.grey).strongest(limit)
        angle = gradient_direction(photo.grey.astype(np.float32), found.xy)
        # OpenCV's score is the highest threshold passed, one less than the difference itself.
        return replace(found, angle=angle, response=found.response + 1)
