"""How unsure fitted epipolar lines are, away from the points that they were fitted to.

As in any linear regression, the error at a new point is the noise times the root of its leverage.
It is large off the one wall, or outside the one corner, that holds all the anchors.
"""

import numpy as np

from featcore.base.arrays import Floats
from featcore.images.coordinates import project
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.geometry.curves import Curves

UNKNOWNS = 8  # F's nine entries, less its scale
INDEPENDENT = 30  # anchors at most: neighbours share their errors, so more tell no more
DEVIATIONS = 2  # of the line's place, within which a match is not called incorrect


def line_doubt(curves: Curves, anchors: Anchors, xy_a: Floats, xy_b: Floats) -> Floats:
    """By how many pixels of B each match's line may be off, where that match lies."""
    if len(anchors) <= UNKNOWNS:
        return np.zeros(len(xy_a))
    known, asked = _terms(curves, anchors.xy_a, anchors.xy_b), _terms(curves, xy_a, xy_b)
    known = known[np.isfinite(known).all(axis=1)]
    spread, directions = np.linalg.eigh(known.T @ known / len(anchors))
    # The least direction is F itself. Its spread is noise, of which the others have as much.
    weights = spread[1:] / (spread[1:] - spread[0]).clip(1e-12) ** 2
    leverage = (asked @ directions[:, 1:]) ** 2 @ weights
    variance = np.nansum(curves.errors(anchors.xy_a, anchors.xy_b) ** 2) / (len(anchors) - UNKNOWNS)
    return np.asarray(DEVIATIONS * np.sqrt(variance * leverage / min(len(anchors), INDEPENDENT)))


def _terms(curves: Curves, xy_a: Floats, xy_b: Floats) -> Floats:
    """What multiplies each entry of F in a point's distance from its line: (n, 9)."""
    lens_a, lens_b = curves.lens_a, curves.lens_b
    matrix = curves.fundamental.in_frames(*map(np.linalg.inv, (lens_a.to_unit, lens_b.to_unit)))
    a, b = (
        np.column_stack([project(lens.to_unit, lens.straighten(xy)), np.ones(len(xy))])
        for lens, xy in ((lens_a, xy_a), (lens_b, curves.nearest_allowed(xy_a, xy_b)))
    )
    normal = np.linalg.norm(a @ matrix.matrix[:2].T, axis=1).clip(1e-9)
    return np.asarray((b[:, :, None] * a[:, None]).reshape(-1, 9) / normal[:, None])
