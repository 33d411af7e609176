"""FAST (Rosten and Drummond, 2006), from OpenCV: nine pixels in a row, on a ring of sixteen, that
are all brighter or all darker than its centre."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from featcore.base.arrays import Array, Integers
from featcore.base.parameters import parameter
from featcore.features import opencv
from featcore.features.detectors.direction import gradient_direction
from featcore.features.keypoints import Keypoints
from featcore.features.pairing import Detector
from featcore.images.photo import Photo

ARC = 9
RING = np.array(
    [
        [0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1],
        [-3, -3, -2, -1, 0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3],
    ]
).T
"""(x, y) of the sixteen pixels, clockwise from the top."""


def best_arc(differences: Array) -> tuple[float, Integers]:
    """One pixel's response, from its ring minus itself, and the nine that give it."""
    arcs = (np.arange(len(RING))[:, None] + np.arange(ARC)) % len(RING)
    brighter, darker = differences[arcs].min(axis=1), (-differences[arcs]).min(axis=1)
    contrast = np.maximum(brighter, darker)
    return max(float(contrast.max()), 0), arcs[contrast.argmax()]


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
