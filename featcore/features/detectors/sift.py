"""SIFT's detector: extrema of the difference of Gaussians (Lowe, 2004), from OpenCV."""

from dataclasses import dataclass, replace

import cv2

from featcore.base.parameters import parameter
from featcore.features import opencv
from featcore.features.keypoints import Keypoints
from featcore.features.opencv import LAYERS
from featcore.features.pairing import Detector
from featcore.images.photo import Photo


@dataclass(frozen=True)
class SiftDetector(Detector):
    label = "SIFT"
    response_label = "Contrast of the difference of Gaussians"
    describes_too = True
    uses_all_cores = True

    threshold: float = parameter(
        0.04,
        "Minimum contrast",
        "Extrema fainter than this are dropped. Lower finds more keypoints.",
        between=(0.005, 0.2),
        step=0.005,
    )
    edge: float = parameter(
        10.0,
        "Edge limit",
        "Extrema this many times more curved one way than the other are dropped as edges.",
        between=(2, 50),
        step=1,
    )

    def detect(self, photo: Photo, limit: int) -> Keypoints:
        sift = cv2.SIFT.create(limit, LAYERS, self.threshold, self.edge)
        # OpenCV exceeds its own limit where responses tie.
        found = opencv.detect_and_describe(sift, opencv.SIFT, photo.grey).strongest(limit)
        return replace(found, response=found.response * LAYERS)
