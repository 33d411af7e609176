"""Tentative matches: RootSIFT matches that move as their neighbours do."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from featcore.base.arrays import one_to_one
from featcore.base.runner import Runner, checkpoint
from featcore.features.extractor import Budget
from featcore.features.keypoints import Features
from featcore.features.table import pairing
from featcore.images.coordinates import project
from featcore.images.photo import Photo, rescale
from featcore.keys.geometry.anchors import NO_ANCHORS, Anchors
from featcore.matching.consistency import disagreement
from featcore.matching.matcher import NearestNeighbourMatcher
from featcore.matching.neighbours import two_nearest
from featcore.matching.scores import ratio

SIFT = pairing("sift", "rootsift").configured({"sift.threshold": 0.015})  # faint surfaces too
BUDGET = 4500  # keypoints: a little over the lab's own, so that one pass serves both
MAX_DISAGREEMENT = 4.0  # px from the neighbours' motion, which tracking can still make up

MIRROR_PROBES = 400  # keypoints, which are enough to compare two counts
MIRROR_RATIO = 0.7  # strict, so that symmetric buildings count for little
MIRROR_LEAD, MIRROR_SHARE, MIRROR_COUNT = 3, 0.04, 10  # times the plain matches; of the probes

SIMULATION_SIZE = 520  # px: 26 views take about a second
SIMULATION_RATIO = 0.75  # the usual test, since no neighbours can vouch across views
SIMULATION_SIFT, SIMULATION_BUDGET = SIFT.configured({"sift.threshold": 0.025}), Budget(2000)
# How far the photo is squeezed, and in how many directions: views from 60° and 73° to the side.
TILTS = ((2.0, 5), (3.5, 8))


def sift_features(run: Runner, photo: Photo, small: Photo) -> Features:
    """From the working copy, whose pass the lab shares, at their places in its `small` copy."""
    found = SIFT.detector.shortlist_with(replace(run, pools=True), photo, BUDGET)
    moved = replace(found, xy=rescale(found.xy, photo.size, small.size))
    return Features(small, moved, SIFT.descriptor.describe(photo, found))


def is_mirrored(a: Features, b: Features) -> bool:
    """Whether A's keypoints match B's mirror image far better than B."""
    if not (len(a) and len(b)):
        return False
    # A mirror turns SIFT's 4 × 4 cells upside down, and its 8 directions the other way round.
    mirrored = b.descriptors.reshape(-1, 4, 4, 8)[:, ::-1, :, -np.arange(8)].reshape(-1, 128)
    some = a.descriptors[:: len(a) // MIRROR_PROBES + 1]
    found = (two_nearest(some, each) for each in (b.descriptors, mirrored))
    plain, flipped = (int(np.sum(each.d1 < MIRROR_RATIO * each.d2)) for each in found)
    return flipped >= max(MIRROR_LEAD * plain, MIRROR_SHARE * len(some), MIRROR_COUNT)


def tentative_matches(a: Features, b: Features, max_ratio: float = 1) -> Anchors:
    matches = NearestNeighbourMatcher().match(a, b)
    pixels = disagreement(matches, ratio(matches))
    if pixels is None:
        return NO_ANCHORS
    rows = np.argsort(ratio(matches), kind="stable")[: np.sum(ratio(matches) <= max_ratio)]
    return _distinct(Anchors(matches.xy_a, matches.xy_b)[rows[pixels[rows] < MAX_DISAGREEMENT]])


def simulated_matches(a: Photo, b: Photo) -> Anchors:
    """Matches between each photo and slanted views of the other (Morel and Yu's ASIFT)."""
    small_a, small_b = a.within(SIMULATION_SIZE), b.within(SIMULATION_SIZE)
    plain_a, plain_b = (
        SIMULATION_SIFT.extract(each, SIMULATION_BUDGET) for each in (small_a, small_b)
    )
    views = [(view, plain_b) for view in _slanted_views(small_a)]
    views += [(plain_a, view) for view in _slanted_views(small_b)]
    found = [Runner()(NearestNeighbourMatcher().match, *each) for each in views]
    ratios = np.concatenate([np.where(each.neighbours.mutual, ratio(each), 1) for each in found])
    xy_a = rescale(np.vstack([each.xy_a for each in found]), small_a.size, a.size)
    xy_b = rescale(np.vstack([each.xy_b for each in found]), small_b.size, b.size)
    best = np.argsort(ratios, kind="stable")[: np.count_nonzero(ratios < SIMULATION_RATIO)]
    return _distinct(Anchors(xy_a, xy_b)[best])


def _distinct(found: Anchors) -> Anchors:
    return found[one_to_one(found.xy_a, found.xy_b)]


def _slanted_views(photo: Photo) -> Iterator[Features]:
    """Features of squeezed copies, at their positions in the photo itself."""
    corners = np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]]) * photo.size
    for tilt, directions in TILTS:
        for degrees in np.arange(directions) * 180 / directions:
            checkpoint()
            turn = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), [0, 0, 1]])
            turn[:2, 2] = -project(turn, corners).min(axis=0)
            width, height = np.ceil(project(turn, corners).max(axis=0)).astype(int).tolist()
            turned = cv2.warpAffine(
                photo.grey, turn[:2], (width, height), borderMode=cv2.BORDER_REPLICATE
            )
            size = max(round(width / tilt), 1), height
            view = Photo(cv2.resize(turned, size, interpolation=cv2.INTER_AREA), (width, height))
            found = SIMULATION_SIFT.detector.detect(view, SIMULATION_BUDGET.max_keypoints)
            xy = project(np.linalg.inv(turn), view.to_original(found.xy))
            inside = replace(found, xy=xy)[photo.contains(xy, margin=3)]
            yield Features(photo, inside, SIFT.descriptor.describe(view, inside))
