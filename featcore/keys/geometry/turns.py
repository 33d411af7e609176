"""Photos from one place, between which the camera only turned."""

import numpy as np

from featcore.base.arrays import Floats
from featcore.keys.cameras.camera import Cameras
from featcore.keys.geometry.anchors import Anchors

MIN_POINTS = 20
MOST, UNSEEN = 95, 1.5  # percent of the points, and px: parallax that gives no direction
SAME_TURN = 0.5  # degrees. Before a wall, a step aside can pass for a larger turn


def best_turn(bearings_a: Floats, bearings_b: Floats) -> Floats:
    """The rotation that takes (..., n, 3) directions nearest to their partners (Kabsch, 1976)."""
    left, _, right = np.linalg.svd(bearings_b.mT @ bearings_a)
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return np.asarray(left @ right)


def degrees_between(one: Floats, other: Floats) -> float:
    """Of two rotations."""
    return float(np.degrees(np.arccos(np.clip((np.trace(one @ other.T) - 1) / 2, -1, 1))))


def shows_baseline(cameras: Cameras, seen: Anchors) -> bool:
    """False if the cameras' turn alone explains these right matches, in original pixels."""
    first, second = cameras
    seen = seen[np.isfinite(seen.xy_b).all(axis=1)]
    if len(seen) < MIN_POINTS:
        return True
    from_a, from_b = first.bearings(seen.xy_a), second.bearings(seen.xy_b)
    turn = best_turn(from_a, from_b)
    parallax = np.linalg.norm(from_a @ turn.T - from_b, axis=1) * second.focal_length
    is_unseen = np.percentile(parallax, MOST) < UNSEEN * seen.pixel[1]
    return not (is_unseen and degrees_between(turn, first.pose_of(second)[0]) < SAME_TURN)
