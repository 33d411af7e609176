"""Keypoints and descriptors that a user computed elsewhere, checked and made an extractor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from featcore.base.arrays import Array
from featcore.base.errors import InputError
from featcore.features.extractor import Budget, Extractor
from featcore.features.keypoints import Features, Keypoints
from featcore.features.precomputed.files import RawFeatures
from featcore.images.photo import Photo

NAME, LABEL = "own", "Your features"
METRICS = ("auto", "euclidean", "hamming")
MAX_KEYPOINTS = 20_000
MAX_DIMENSIONS = 2048
MAX_NUMBERS = 8_000_000
_BINARY_LENGTHS = (32, 61)  # bytes of ORB and BRIEF, and of AKAZE
_AMBIGUOUS_LENGTH = 64  # BRISK's and FREAK's bytes, or an 8 × 8 patch


@dataclass(frozen=True)
class PrecomputedExtractor(Extractor):
    """One photo's features. A file's order need not be best first, so the budget cuts none."""

    name = NAME

    keypoints: Keypoints
    """In original pixels, with their descriptors in `native`."""

    def extract(self, photo: Photo, budget: Budget) -> Features:
        found = self.keypoints.distinct() if budget.distinct else self.keypoints
        assert found.native is not None
        return Features(photo, replace(found, xy=photo.to_working(found.xy)), found.native)


def precomputed_extractors(
    raw: Sequence[RawFeatures], photos: Sequence[Photo], metric: str = "auto"
) -> tuple[PrecomputedExtractor, PrecomputedExtractor]:
    """A's and B's, checked against their photos, with descriptors in the metric's form."""
    for side, each, photo in zip("AB", raw, photos, strict=True):
        _check(each, side, photo)
    lengths = [each.descriptors.shape[1] for each in raw]
    if lengths[0] != lengths[1]:
        raise InputError(f"The descriptors differ in length: {lengths[0]} in A, {lengths[1]} in B.")
    dtype = _descriptor_type(np.vstack([each.descriptors for each in raw]), metric)
    a, b = (
        Keypoints(
            xy=each.keypoints[:, :2].astype(float),
            scale=np.ones(len(each.keypoints)),
            angle=np.zeros(len(each.keypoints)),
            response=np.ones(len(each.keypoints)),
            native=each.descriptors.astype(dtype),
        )
        for each in raw
    )
    return PrecomputedExtractor(a), PrecomputedExtractor(b)


def _check(raw: RawFeatures, side: str, photo: Photo) -> None:
    points, rows = raw.keypoints, raw.descriptors
    if points.ndim != 2 or not 2 <= points.shape[1] <= 7:
        raise InputError(f"The keypoints of {side} must have the shape (n, 2), not {points.shape}.")
    if rows.ndim != 2 or len(rows) != len(points) or not 0 < rows.shape[1] <= MAX_DIMENSIONS:
        raise InputError(
            f"{side} has {len(points)} keypoints, so its descriptors must have the shape "
            f"({len(points)}, 1 to {MAX_DIMENSIONS}), not {rows.shape}."
        )
    if rows.size > MAX_NUMBERS:
        raise InputError(f"The descriptors of {side} may hold up to {MAX_NUMBERS:,} numbers.")
    if len(points) > MAX_KEYPOINTS:
        raise InputError(f"{side} has {len(points)} keypoints; the limit is {MAX_KEYPOINTS}.")
    for what, values in (("keypoints", points), ("descriptors", rows)):
        if (bad := np.flatnonzero(~(np.abs(values) < np.float32(1e15)).all(axis=1))).size:
            raise InputError(
                f"The {what} of {side} contain NaN or infinity, first in row {bad[0] + 1}."
            )

    def outside(xy: Array) -> Array:
        return np.flatnonzero(((xy < -0.5) | (xy > photo.original_size)).any(axis=1))

    if (bad := outside(points[:, :2])).size:
        hint = (
            ""
            if outside(points[:, 1::-1]).size
            else " Are they (row, column)? They must be (x, y)."
        )
        (x, y), (width, height) = points[bad[0], :2], photo.original_size
        raise InputError(
            f"{len(bad)} keypoints lie outside photo {side} ({width} × {height}), first "
            f"({x:g}, {y:g}) in row {bad[0] + 1}.{hint}"
        )


def _descriptor_type(rows: Array, metric: str) -> type:
    if metric not in METRICS:
        raise InputError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}.")
    are_bytes = 0 <= rows.min(initial=0) <= rows.max(initial=0) <= 255
    are_bytes = are_bytes and (rows.dtype.kind != "f" or (rows == np.rint(rows)).all())
    if metric == "hamming" and not are_bytes:
        raise InputError("Hamming distance needs bits, or whole numbers from 0 to 255.")
    if metric == "auto" and are_bytes and rows.dtype.kind != "f":
        if rows.max(initial=0) > 1 and rows.shape[1] == _AMBIGUOUS_LENGTH:
            raise InputError(
                "Descriptors of 64 bytes could be packed bits or a patch of pixels. "
                "Choose the metric: hamming or euclidean."
            )
        metric = (
            "hamming" if rows.max(initial=0) <= 1 or rows.shape[1] in _BINARY_LENGTHS else metric
        )
    if metric != "hamming":
        return np.float32
    return np.bool_ if rows.max(initial=0) <= 1 else np.uint8
