"""Tentative matches from two unrelated families of features, for the key's own use."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from featcore.base.arrays import Floats
from featcore.features.extractor import Budget
from featcore.features.keypoints import Features
from featcore.features.pairing import Pairing
from featcore.features.table import pairing
from featcore.images.coordinates import project
from featcore.images.photo import Photo, rescale
from featcore.matching.neighbours import nearest_neighbours

BLOBS = pairing("sift", "rootsift").configured({"sift.threshold": 0.02})
CORNERS = pairing("orb", "orb").configured({"orb.contrast": 7})
BUDGET = 3000
RATIO = 0.85

SIMULATION_SIZE = 520
# How far the photo is squeezed, and in how many directions: views from 60° and 73° to the side.
TILTS = ((2.0, 5), (3.5, 8))


@dataclass(frozen=True, eq=False)
class Tentative:
    """Cross-checked matches, best first."""

    xy_a: Floats
    xy_b: Floats
    ratio: Floats


def tentative_matches(a: Photo, b: Photo, family: Pairing) -> Tentative:
    return _match(_features(a, family), _features(b, family))


def simulated_matches(a: Photo, b: Photo) -> Tentative:
    """Blob matches between each photo and slanted views of the other (Morel and Yu's ASIFT)."""
    small_a, small_b = a.within(SIMULATION_SIZE), b.within(SIMULATION_SIZE)
    plain_a, plain_b = _features(small_a, BLOBS), _features(small_b, BLOBS)
    found = [_match(view, plain_b) for view in _slanted_views(small_a)]
    found += [_match(plain_a, view) for view in _slanted_views(small_b)]
    xy_a, xy_b, ratio = map(
        np.concatenate, zip(*(vars(each).values() for each in found), strict=True)
    )
    best = np.argsort(ratio, kind="stable")[: np.count_nonzero(ratio < 0.75)]
    return Tentative(
        rescale(xy_a[best], small_a.size, a.size),
        rescale(xy_b[best], small_b.size, b.size),
        ratio[best],
    )


def _features(photo: Photo, family: Pairing) -> Features:
    return family.extract(photo, Budget(BUDGET))


def _match(a: Features, b: Features) -> Tentative:
    found = nearest_neighbours(a.descriptors, b.descriptors)
    rows = np.flatnonzero(found.mutual & (found.d1 < RATIO * found.d2))
    ratio = found.d1[rows] / found.d2[rows]
    rows, ratio = rows[np.argsort(ratio, kind="stable")], np.sort(ratio)
    return Tentative(a.keypoints.xy[rows], b.keypoints.xy[found.nearest[rows]], ratio)


def _slanted_views(photo: Photo) -> Iterator[Features]:
    """Features of squeezed copies, at their positions in the photo itself."""
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * photo.size
    for tilt, directions in TILTS:
        for degrees in np.arange(directions) * 180 / directions:
            turn = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), [0, 0, 1]])
            turn[:2, 2] = -project(turn, corners).min(axis=0)
            width, height = np.ceil(project(turn, corners).max(axis=0)).astype(int).tolist()
            turned = cv2.warpAffine(
                photo.grey, turn[:2], (width, height), borderMode=cv2.BORDER_REPLICATE
            )
            size = max(round(width / tilt), 1), height
            view = Photo(cv2.resize(turned, size, interpolation=cv2.INTER_AREA), (width, height))
            found = BLOBS.detector.detect(view, BUDGET)
            xy = project(np.linalg.inv(turn), view.to_original(found.xy))
            inside = replace(found, xy=xy)[photo.contains(xy, margin=3)]
            yield Features(photo, inside, BLOBS.descriptor.describe(view, inside))
