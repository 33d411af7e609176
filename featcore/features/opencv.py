"""The border with OpenCV: the only module that handles `cv2.KeyPoint`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from featcore.base.arrays import Array, Integers
from featcore.features.keypoints import Keypoints


@dataclass(frozen=True)
class Family:
    """The conventions of one of OpenCV's extractors."""

    name: str
    unit_size: float
    """The `KeyPoint.size` of a keypoint of scale 1."""
    offset: float = 0.0
    """How far right of and below its true place the extractor puts a point."""


# SIFT doubles the photo first and forgets the half pixel that this shifts it by. Its
# `enable_precise_upscale` mends that too, but finds a tenth fewer keypoints.
SIFT = Family("sift", unit_size=4.0, offset=0.25)
BASE_SIGMA = 1.6
LAYERS = 3
"""SIFT's blur at the foot of an octave, and its levels to an octave."""

ORB = Family("orb", unit_size=31.0)
FAST = Family("fast", unit_size=7.0)
UNKNOWN = Family("", unit_size=1.0)
"""A user's own extractor. Its scales are put relative to its smallest."""


def detect(detector: cv2.Feature2D, family: Family, grey: Array) -> Keypoints:
    return _from_opencv(detector.detect(grey), family)


def detect_and_describe(extractor: cv2.Feature2D, family: Family, grey: Array) -> Keypoints:
    found, descriptors = extractor.detectAndCompute(grey, None)
    native = descriptors if found else _blank_descriptors(extractor, 0)
    return replace(_from_opencv(found, family), family=family.name, native=native)


def describe(
    extractor: cv2.Feature2D, family: Family, grey: Array, keypoints: Keypoints, octaves: Integers
) -> Array:
    """Describe any detector's keypoints, each at the given level of the extractor's pyramid."""
    if keypoints.family == family.name and keypoints.native is not None:
        return keypoints.native
    descriptors = _blank_descriptors(extractor, len(keypoints))
    if len(keypoints):
        described, rows = extractor.compute(grey, _to_opencv(keypoints, family, octaves))
        descriptors[[point.class_id for point in described]] = rows  # ORB reorders them
    return descriptors


def as_keypoints(found: Sequence[Any]) -> Keypoints | None:
    """None unless they are OpenCV's."""
    return _from_opencv(found, UNKNOWN) if isinstance(found[0], cv2.KeyPoint) else None


def _from_opencv(found: Sequence[cv2.KeyPoint], family: Family) -> Keypoints:
    sizes = np.array([point.size for point in found]).clip(1e-3)
    return Keypoints(
        xy=np.asarray(cv2.KeyPoint.convert(found), float).reshape(-1, 2) - family.offset,
        scale=sizes / (sizes.min(initial=1e9) if family is UNKNOWN else family.unit_size),
        angle=np.radians([point.angle for point in found]),
        response=np.array([point.response for point in found]),
    )


def _to_opencv(keypoints: Keypoints, family: Family, octaves: Integers) -> Sequence[cv2.KeyPoint]:
    columns = zip(
        keypoints.xy.tolist(),
        (keypoints.scale * family.unit_size).tolist(),
        (np.degrees(keypoints.angle).round(3) % 360).tolist(),
        octaves.tolist(),
        strict=True,
    )
    return [
        cv2.KeyPoint(x, y, size, angle, 0, octave, row)
        for row, ((x, y), size, angle, octave) in enumerate(columns)
    ]


def _blank_descriptors(extractor: cv2.Feature2D, count: int) -> Array:
    dtype = np.uint8 if extractor.descriptorType() == cv2.CV_8U else np.float32
    return np.zeros((count, extractor.descriptorSize()), dtype)
