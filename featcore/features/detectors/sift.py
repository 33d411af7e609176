"""SIFT's detector: extrema of the difference of Gaussians (Lowe, 2004), from OpenCV."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from featcore.base.parameters import parameter
from featcore.base.runner import Runner
from featcore.features import opencv
from featcore.features.keypoints import Keypoints
from featcore.features.opencv import BASE_SIGMA, LAYERS
from featcore.features.pairing import Detector, shortlist
from featcore.images.photo import Photo

LOWEST = 0.005
POOL = 5000
"""Keypoints in a pass that serves many requests: a little over the usual budget."""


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
        between=(LOWEST, 0.2),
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
        sift = cv2.SIFT.create(
            limit, LAYERS, self.threshold, self.edge, BASE_SIGMA, cv2.CV_8U, False
        )
        found = opencv.detect_and_describe(sift, opencv.SIFT, photo.grey)
        # OpenCV exceeds its own limit where responses tie, and leaves those in any order.
        order = np.lexsort((found.angle, *found.xy.T[::-1], -found.response))[:limit]
        contrast = found.response.astype(np.float32) * LAYERS  # as OpenCV tests it
        return replace(found, response=contrast.astype(float))[order]

    def shortlist_with(self, run: Runner, photo: Photo, count: int) -> Keypoints:
        """The strongest at the lowest threshold include the strongest at every other."""
        if not run.pools or photo.mask is not None:
            return super().shortlist_with(run, photo, count)
        size = POOL * math.ceil(count / POOL)
        pool = run(shortlist, photo, replace(self, threshold=LOWEST), size)
        return run(_strongest_above, pool, self.threshold, count)


def _strongest_above(pool: Keypoints, threshold: float, count: int) -> Keypoints:
    return pool[: min(count, int(np.count_nonzero(pool.response >= threshold)))]
