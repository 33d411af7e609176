"""ORB's detector: FAST corners on a pyramid, ranked by Harris (Rublee, 2011), from OpenCV."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from featcore.base.parameters import parameter
from featcore.features import opencv
from featcore.features.keypoints import Keypoints
from featcore.features.pairing import Detector, relative_threshold
from featcore.images.photo import Photo


@dataclass(frozen=True)
class OrbDetector(Detector):
    label = "ORB"
    describes_too = True

    threshold: float = relative_threshold(1e-6)
    contrast: int = parameter(
        20,
        "Minimum contrast",
        "Grey levels by which the ring must differ from its centre. Lower finds more keypoints.",
        between=(1, 100),
    )
    levels: int = parameter(
        8, "Pyramid levels", "Each level is 1.2 times smaller than the last.", between=(1, 12)
    )

    def detect(self, photo: Photo, limit: int) -> Keypoints:
        orb = cv2.ORB.create(limit, nlevels=self.levels, fastThreshold=self.contrast)
        # ORB raises once a level shrinks to nothing; it finds nothing in so thin a photo anyway.
        grey = photo.grey if min(photo.size) > 31 else np.zeros((32, 32), np.uint8)
        found = opencv.detect_and_describe(orb, opencv.ORB, grey)
        # ORB multiplies a level's coordinates by its nominal scale. The level's size was rounded,
        # and pixel centres do not scale about the origin: together up to 2 px.
        scale = found.scale[:, None]
        stretch = photo.size / np.rint(photo.size / scale)
        xy = (found.xy / scale + 0.5) * stretch - 0.5
        response = found.response / found.response.max(initial=1e-30)
        return replace(found, xy=xy, response=response)[response > self.threshold].strongest(limit)
