"""Where the anchors put a point along its epipolar line, and whether a match is there.

An anchor's prediction is less sure the farther it reaches, so the limits grow with that reach. A
match between the limit for correct and the limit for incorrect is left unjudged.
"""

import numpy as np

from featcore.base.arrays import Floats, Mask
from featcore.keys.geometry.anchors import Anchors, Votes
from featcore.keys.geometry.curves import Curves
from featcore.keys.geometry.findings import Findings, Outcome

CLOSE = 4  # px within which a prediction is as good as its anchor
SURE_SLOPE = 0.15  # of the further reach: so far a surface bends, and a match is still correct
MAX_SURE = 10  # px: more would let the next window pass where anchors are sparse
ONE_SURFACE = 0.9  # of the vote: with less, the point is near an edge in depth
# How far a thing that no anchor caught may shift a point: times the reach, and at least this part
# of the parallax. On one surface it is a sill; at an edge, a balcony or a wing.
ON_SURFACE, AT_EDGE = (1.5, 0.05), (4, 0.15)
MAX_RELIEF = 0.5  # of the parallax, which is as much of the depth
LINE_SLOPE = 0.02  # of the further reach: the lines themselves are less sure far from any anchor
OUTSIDE_SLOPE = 0.8  # of the reach: how far beyond B's frame a point is surely not in B
MIN_WEIGHT = 0.1  # of the vote, for a surface to be the point's own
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
    is_outside = (weight > MAJORITY) & (beyond > OUTSIDE_SLOPE * reach)
    return np.where(((reach <= limit * anchors.pixel[1]) | is_outside)[:, None], xy_b, np.nan)


def _doubt(votes: Votes, parallax: Floats, tolerance: float) -> Floats:
    """The farther apart the cameras, the more a ledge can shift a point."""
    is_smooth = (votes.weight * votes.is_seconded).max(axis=1) > ONE_SURFACE
    slope, relief = np.where(is_smooth[:, None], ON_SURFACE, AT_EDGE).T[..., None]
    least, most = relief * parallax[:, None] - tolerance, MAX_RELIEF * parallax[:, None]
    return np.asarray(np.clip(slope * votes.reach, least, most))


def check_places(
    curves: Curves,
    anchors: Anchors,
    xy_a: Floats,
    xy_b: Floats,
    tolerance: float,
    line_doubt: Floats | float = 0,
) -> tuple[Findings, Floats]:
    """The test that decides each match, and where the match belongs, or NaN."""
    foot, along = curves.nearest_allowed(xy_a, xy_b), curves.directions(xy_a, xy_b)
    votes, off_line = anchors.votes(xy_a), np.hypot(*(xy_b - foot).T)
    steps = ((votes.place - foot[:, None]) * along[:, None]).sum(axis=2)
    far = (votes.reach - CLOSE * anchors.pixel[1]).clip(0)

    def nearest_vote(counts: Mask, slack: Floats) -> tuple[Floats, Floats]:
        """The step to the vote that suits the match best, and the limit for that step."""
        best = np.arange(len(steps)), np.where(counts, np.abs(steps) - slack, np.inf).argmin(axis=1)
        # The tolerance is a radius, of which the distance from the line has used some up.
        return steps[best], slack[best] + np.sqrt((tolerance**2 - off_line**2).clip(0))

    is_own = votes.is_seconded & votes.is_near & (votes.weight >= MIN_WEIGHT)
    step, sure = nearest_vote(is_own, (SURE_SLOPE * far).clip(max=MAX_SURE * anchors.pixel[1]))
    is_on_line, has_own = off_line <= tolerance, is_own.any(axis=1)
    is_right = is_on_line & has_own & (np.abs(step) <= sure)

    doubt = _doubt(votes, curves.parallax(xy_a, votes.place[:, 0]), tolerance)
    miss, allowed = nearest_vote(np.ones_like(is_own), doubt)
    line_limit = tolerance + np.maximum(LINE_SLOPE * far[:, 0], line_doubt)
    findings = Findings.first_of(
        [
            (is_right, Outcome.PLACED, np.abs(step), sure),
            (off_line > line_limit, Outcome.OFF_LINE, off_line, line_limit),
            (np.abs(miss) > allowed, Outcome.MISPLACED, np.abs(miss), allowed),
            (off_line > tolerance, Outcome.NEAR_LINE, off_line, line_limit),
            (
                is_on_line & has_own & (np.abs(step) <= allowed),
                Outcome.NEAR_PLACE,
                abs(step),
                allowed,
            ),
            (is_on_line, Outcome.UNPLACED, off_line, tolerance),
        ]
    )
    followed = foot + step[:, None] * along
    return findings, np.where(is_right[:, None], followed, place(curves, anchors, xy_a, votes))
