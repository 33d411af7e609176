"""Where the anchors put a point along its epipolar line, and whether a match is there.

An anchor's prediction is less sure the farther it reaches, so the limits grow with that reach. A
match between the limit for correct and the limit for incorrect is left unjudged.
"""

import numpy as np

from featcore.base.arrays import Floats, Mask
from featcore.keys.geometry.anchors import Anchors, Votes
from featcore.keys.geometry.curves import Curves

CLOSE = 4  # px within which a prediction is as good as its anchor
SURE_SLOPE = 0.15  # of the further reach: a match this far off is still correct
DOUBT_SLOPE = 0.8  # and is not incorrect until it is this far off from every anchor's prediction
LINE_SLOPE = 0.02  # the lines themselves are less sure far from any anchor
MIN_RELIEF, MAX_RELIEF = 0.05, 0.3  # how much depth may change unseen between anchors
MIN_WEIGHT = 0.2  # of the vote, for a surface to be the point's own
MAJORITY, UNANIMITY = 0.6, 0.95
KNOWN_REACH = {UNANIMITY: 40, MAJORITY: 16}  # px within which such a vote fixes the place


def place(curves: Curves, anchors: Anchors, xy_a: Floats, votes: Votes) -> Floats:
    """NaN where the anchors disagree, or are too far away."""
    best = np.arange(len(xy_a)), (votes.weight * votes.is_seconded).argmax(axis=1)
    xy_b = curves.nearest_allowed(xy_a, votes.place[best])
    weight, reach = votes.weight[best] * votes.is_seconded[best], votes.reach[best]
    limit = np.select([weight > each for each in KNOWN_REACH], list(KNOWN_REACH.values()), -1)
    # A rough place will do for a point that is out of B's frame by more than its doubt.
    beyond = np.maximum(-xy_b, xy_b - curves.lens_b.size).max(axis=1)
    is_outside = (weight > MAJORITY) & (beyond > DOUBT_SLOPE * reach)
    return np.where(((reach <= limit * anchors.pixel[1]) | is_outside)[:, None], xy_b, np.nan)


def check_places(
    curves: Curves, anchors: Anchors, xy_a: Floats, xy_b: Floats, tolerance: float
) -> tuple[Mask, Mask, Floats]:
    """Which matches are surely right, which surely wrong, and where each belongs, or NaN."""
    foot, along = curves.nearest_allowed(xy_a, xy_b), curves.directions(xy_a)
    votes, off_line = anchors.votes(xy_a), np.hypot(*(xy_b - foot).T)[:, None]
    gap = ((votes.place - foot[:, None]) * along[:, None]).sum(axis=2)
    far = (votes.reach - CLOSE * anchors.pixel[1]).clip(0)

    def miss(slack: Floats) -> Floats:
        return np.asarray(np.hypot((np.abs(gap) - slack).clip(0), off_line))

    is_own = votes.is_seconded & (votes.weight >= MIN_WEIGHT)
    is_right = np.asarray((is_own & (miss(SURE_SLOPE * far) <= tolerance)).any(axis=1))

    # The farther apart the cameras, the more a ledge that no anchor caught can shift a point.
    parallax = curves.parallax(xy_a, votes.place[:, 0])[:, None]
    doubt = np.clip(
        DOUBT_SLOPE * votes.reach, MIN_RELIEF * parallax - tolerance, MAX_RELIEF * parallax
    )
    is_wrong = ~is_right & (miss(doubt).min(axis=1) > tolerance + LINE_SLOPE * far[:, 0])

    nearest = gap[np.arange(len(gap)), np.where(is_own, np.abs(gap), np.inf).argmin(axis=1)]
    followed = foot + nearest[:, None] * along
    true_xy = np.where(is_right[:, None], followed, place(curves, anchors, xy_a, votes))
    return is_right, is_wrong, true_xy
