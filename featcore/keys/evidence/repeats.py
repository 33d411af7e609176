"""Repeated structure: a whole patch of matches can sit one window off, and agree with itself."""

import numpy as np

from featcore.base.arrays import Floats, Mask
from featcore.keys.evidence.tracking import Tracker
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.geometry.curves import Curves
from featcore.matching.fitting import Fitter, solve
from featcore.matching.models import Homography

MAX_PLANES = 4
MIN_ON_PLANE = 15
APART = 15  # px between two places, for them to be rivals
PROBES = 400
EXPLAINED = 10  # px within which two anchors account for a point


def planes_in(found: Anchors) -> list[Homography]:
    """The planes that hold the most correspondences, largest first."""
    planes: list[Homography] = []
    while len(planes) < MAX_PLANES and isinstance(
        plane := solve(found.xy_a, found.xy_b, Fitter(inlier_distance=4)), Homography
    ):
        errors = plane.errors(found.xy_a, found.xy_b)
        if np.sum(errors <= 4) < MIN_ON_PLANE:
            break
        planes.append(plane)
        found = found[errors > APART]
    return planes


def are_repeats(
    tracker: Tracker, curves: Curves, seeds: Anchors, planes: list[Homography], corners: Floats
) -> Mask:
    """Which seeds lie far off a plane that explains their pixels too, and more of the photo."""
    repeats, settled = np.zeros((2, len(seeds)), bool)
    probes = corners[:: len(corners) // PROBES + 1]
    if len(planes) > 1:
        planes = sorted(planes, key=lambda each: -tracker.follow_plane(probes, each, curves).sum())
    for plane in planes:
        settled |= plane.errors(seeds.xy_a, seeds.xy_b) <= APART
        if len(rows := np.flatnonzero(~settled)) < 3:
            break
        rest = seeds[rows]
        # One patch may have a rival by luck, so each seed's like-moving neighbours vote.
        distance, near = rest.nearest(rest.xy_a, 12)
        miss = np.linalg.norm(rest.predict(rest.xy_a, near) - rest.xy_b[:, None], axis=2)
        alike = miss <= 3 + 0.3 * distance
        for xy_a in (rest.xy_a, plane.swapped().locate(rest.xy_b)):
            has_rival = tracker.follow_plane(xy_a, plane, curves)
            repeats[rows] |= 2 * (has_rival[near] & alike).sum(axis=1) > alike.sum(axis=1)
        settled |= repeats
    return repeats


def unexplained(dissenters: Anchors, anchors: Anchors) -> Anchors:
    """Those whose points no anchor accounts for otherwise, in A or in B: things that moved."""
    if not (len(dissenters) and len(anchors)):
        return dissenters
    in_a = anchors.nearest(dissenters.xy_a, 2)[0][:, -1]
    in_b = anchors.swapped().nearest(dissenters.xy_b, 2)[0][:, -1]
    return dissenters[np.minimum(in_a, in_b) > EXPLAINED]
