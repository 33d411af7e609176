"""SIFT's detector: extrema of the difference of Gaussians (Lowe, 2004), from OpenCV."""

from dataclasses import dataclass

import cv2

from featcore import opencv
from featcore.features import Detector, Keypoints
from featcore.images import Photo
from featcore.parameters import parameter


@dataclass(frozen=True)
class SiftDetector(Detector):
    label = "SIFT"

    contrast: float = parameter(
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
        sift = cv2.SIFT.create(limit, contrastThreshold=self.contrast, edgeThreshold=self.edge)
        # OpenCV exceeds its own limit where responses tie.
        return opencv.detect_and_describe(sift, opencv.SIFT, photo.grey).strongest(limit)
