"""A user's own code as an extractor: any of OpenCV's, or a function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from featcore.base.errors import InputError
from featcore.base.runner import one_at_a_time
from featcore.features import opencv
from featcore.features.extractor import Budget, Extractor
from featcore.features.keypoints import Features
from featcore.features.metrics import for_metric
from featcore.features.precomputed.arrays import checked, own_keypoints
from featcore.features.precomputed.files import RawFeatures, as_numbers
from featcore.images.photo import Photo


@dataclass(frozen=True)
class OpenCvExtractor(Extractor):
    name = "own"

    extractor: cv2.Feature2D

    def extract(self, photo: Photo, budget: Budget) -> Features:
        try:
            with one_at_a_time():
                found = opencv.detect_and_describe(self.extractor, opencv.UNKNOWN, photo.grey)
        except cv2.error as error:
            raise InputError(
                f"{type(self.extractor).__name__} cannot detect and describe {photo.name or 'it'}: "
                "a detector or a descriptor alone needs a function that joins it to the other."
            ) from error
        assert found.native is not None
        is_binary = self.extractor.defaultNorm() in (cv2.NORM_HAMMING, cv2.NORM_HAMMING2)
        rows = found.native if is_binary else found.native.astype(np.float32)
        return budget.spend(photo, replace(found, native=rows, index=found.numbers))


@dataclass(frozen=True)
class FunctionExtractor(Extractor):
    """Its keypoints need not come best first, so the budget cuts none."""

    name = "own"

    function: Callable[..., Any]
    metric: str

    def extract(self, photo: Photo, budget: Budget) -> Features:
        with one_at_a_time():
            answer = self.function(photo.rgb.copy())
        if not (isinstance(answer, Sequence) and len(answer) == 2):
            raise InputError("A function of one photo must return (keypoints, descriptors).")
        points, descriptors = answer
        if not len(points):
            return Features.none(photo)
        known = opencv.as_keypoints(points)
        raw = RawFeatures(known.xy if known else as_numbers(points), as_numbers(descriptors))
        xy, rows = checked(raw, photo.name or "the photo")
        found = own_keypoints(xy, for_metric(rows, rows, self.metric)[0])
        found = replace(found, scale=known.scale, angle=known.angle) if known else found
        return Budget(len(found), budget.distinct).spend(photo, found)
