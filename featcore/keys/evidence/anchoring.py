"""Anchors for epipolar lines that a user gave."""

import numpy as np

from featcore.keys.evidence.lines import MAX_POINTS, fit_curves, refine_curves
from featcore.keys.evidence.scene import MIN_SEEDS, Scene
from featcore.keys.evidence.tracking import ON_LINE
from featcore.keys.geometry.anchors import NO_ANCHORS, Anchors
from featcore.keys.geometry.curves import Curves

ROUGH = 1  # original px: lines that may be further off than this are refined on the photos
HELD = 80  # percentile of the clicks' distances from their lines, which spares a slip of the hand
GIVE, LEEWAY = 1.5, 0.5  # times, plus px: a fit to the clicks alone is nearer than the truth is


def anchors_on(
    curves: Curves, scene: Scene, slack: float, clicked: Anchors
) -> tuple[Curves, Anchors]:
    """The lines, refined if they are rough, and the anchors on them. All in original pixels."""
    a, b, seeds = scene.a, scene.b, scene.trusted
    given = scene.turned(curves).in_working(a, b)
    clicked = scene.turned(clicked).in_working(a, b)
    near = seeds[given.errors(seeds.xy_a, seeds.xy_b) <= 2 * (ON_LINE + slack * b.shrinking[0, 0])]
    if len(near) < MIN_SEEDS:
        return curves, NO_ANCHORS
    if len(clicked):
        lines = _held_by_clicks(given, near, clicked)
    elif given.is_exact:
        lines = given
    else:
        # Exact lines need refining to find their anchors, since they know of no distortion.
        refit = fit_curves(near, a, b) if slack > ROUGH else None
        lines = refit or refine_curves(given, seeds)
    anchors = scene.in_originals(scene.anchors_on(lines)[0])
    if slack <= ROUGH or lines is given or not len(anchors):
        return curves, anchors
    return scene.turned(lines.in_originals(a, b)), anchors


def _held_by_clicks(given: Curves, near: Anchors, clicked: Anchors) -> Curves:
    """The clicks weigh as much as the photos, and a refinement that leaves them is dropped."""
    near = near.thinned(MAX_POINTS // 2)
    copies = np.resize(np.arange(len(clicked)), max(len(near), len(clicked)))
    refined = refine_curves(given, near + clicked[copies])
    before, after = (
        np.percentile(each.errors(clicked.xy_a, clicked.xy_b), HELD) for each in (given, refined)
    )
    return refined if after <= GIVE * before + LEEWAY else given
