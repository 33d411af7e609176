"""Repeated structure: a whole patch of matches can sit one window off, and agree with itself."""

from collections.abc import Iterator

import numpy as np

from featcore.base.arrays import Floats, Mask
from featcore.keys.evidence.tracking import Tracker
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.geometry.curves import Curves
from featcore.matching.fitting import Fitter, solve
from featcore.matching.models import Homography

MAX_PLANES = 4  # a wall, the next one, and a repeat of each
ON_PLANE, MIN_ON_PLANE = 4, 15  # px, which takes in a facade's sills; and matches
APART = 15  # px between two places, for them to be rivals
PROBES = 400  # corners, by which planes are ranked
VOTERS = 12  # neighbours: about the seeds on one window
EXPLAINED = 10  # px within which two anchors account for a point


def planes_in(found: Anchors) -> Iterator[Homography]:
    """The planes that hold the most correspondences, largest first."""
    for _ in range(MAX_PLANES):
        plane = solve(found.xy_a, found.xy_b, Fitter(inlier_distance=ON_PLANE))
        if not isinstance(plane, Homography):
            return
        errors = plane.errors(found.xy_a, found.xy_b)
        if np.sum(errors <= ON_PLANE) < MIN_ON_PLANE:
            return
        yield plane
        found = found[errors > APART]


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
        alike, near = rest.alike(VOTERS)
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
