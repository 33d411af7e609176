"""The relative pose that some matches give, held against the true cameras."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.arrays import Floats, Integers, Mask, defined
from featcore.keys.cameras.camera import Cameras
from featcore.keys.geometry.turns import best_turn, degrees_between
from featcore.matching.matches import Matches

INLIER_DISTANCE = 1.5  # px of the working copy
MIN_MATCHES = 6  # five fit up to ten poses
ITERATIONS = {"min_iterations": 100, "max_iterations": 10_000}
TURN_TRIALS = 300  # enough where one match in eight is right
MIN_AHEAD = 0.2  # a cosine: 78° off the axis
LIMITS = (5, 10, 20)
"""Degrees, up to which the AUC is reported."""

NO_POSELIB = (
    "Pose needs PoseLib, which pip cannot install on Linux on Arm or on an Intel Mac. There, "
    "build it from github.com/PoseLib/PoseLib; in Docker, use --platform linux/amd64."
)
_UNIT_CAMERA = {"model": "SIMPLE_PINHOLE", "width": 0, "height": 0, "params": [1, 0, 0]}


@dataclass(frozen=True)
class PoseError:
    """In degrees. Infinite where no pose was found."""

    rotation: float = math.inf
    translation: float = math.inf
    """Of its direction, whatever its sign, as SuperGlue's evaluation has it. NaN without one."""

    @property
    def worse(self) -> float:
        return float(np.fmax(self.rotation, self.translation))

    def summary(self) -> dict[str, float | None]:
        return {
            "pose_error": defined(self.worse),
            "rotation_error": defined(self.rotation),
            "translation_error": defined(self.translation),
        }

    def __str__(self) -> str:
        if math.isinf(self.worse):
            return "no pose was found"
        if math.isnan(self.translation):
            return f"{self.rotation:.2f}° in rotation; the camera did not move"
        return f"{self.rotation:.2f}° in rotation, {self.translation:.2f}° in translation"


@cache
def pose_obstacle() -> str | None:
    """Why no pose can be found on this computer, if none can."""
    return None if find_spec("poselib") else NO_POSELIB


def pose_error(matches: Matches, rows: Integers, cameras: Cameras, has_baseline: bool) -> PoseError:
    (first, second), a, b = cameras, matches.a.photo, matches.b.photo
    from_a = first.bearings(a.to_original(matches.xy_a[rows]))
    from_b = second.bearings(b.to_original(matches.xy_b[rows]))
    pixel = 2 / (first.focal_length * a.shrinking[0, 0] + second.focal_length * b.shrinking[0, 0])
    rotation, baseline = first.pose_of(second)
    if len(rows) < MIN_MATCHES:
        return PoseError()
    if not has_baseline:
        turn = _estimate_turn(from_a, from_b, pixel)
        return PoseError() if turn is None else PoseError(degrees_between(turn, rotation), math.nan)
    found = _estimate_pose(from_a, from_b, pixel, first.is_wide or second.is_wide)
    if found is None or not (lengths := np.linalg.norm(baseline) * np.linalg.norm(found[1])) > 0:
        return PoseError()
    angle = math.acos(min(abs(baseline @ found[1]) / lengths, 1))
    return PoseError(degrees_between(found[0], rotation), math.degrees(angle))


def _estimate_pose(
    from_a: Floats, from_b: Floats, pixel: float, is_wide: bool
) -> tuple[Floats, Floats] | None:
    """By PoseLib's five-point LO-RANSAC and its refinement, which take points of a plane."""
    import poselib

    turn_a, turn_b = (_facing(each) if is_wide else np.eye(3) for each in (from_a, from_b))
    rays = np.stack([from_a @ turn_a.T, from_b @ turn_b.T])
    rays = rays[:, (rays[..., 2] > MIN_AHEAD).all(axis=0)]
    search = {"max_epipolar_error": INLIER_DISTANCE * pixel, **ITERATIONS}
    found, report = poselib.estimate_relative_pose(
        *(rays[..., :2] / rays[..., 2:]),
        _UNIT_CAMERA,
        _UNIT_CAMERA,
        search,
        {"loss_scale": pixel / 2},
    )
    is_found = report["num_inliers"] >= MIN_MATCHES
    return (turn_b.T @ found.R @ turn_a, turn_b.T @ found.t) if is_found else None


def _facing(bearings: Floats) -> Floats:
    """The rotation that puts the middle of these directions ahead."""
    return best_turn(bearings.mean(axis=0)[None], np.array([[0.0, 0, 1]]))


def _estimate_turn(from_a: Floats, from_b: Floats, pixel: float) -> Floats | None:
    """By RANSAC on two matches at a time, refitted to its inliers."""

    def inliers(turn: Floats) -> Mask:
        cosines = ((from_a @ turn.T) * from_b).sum(axis=1)
        return np.asarray(cosines > math.cos(2 * INLIER_DISTANCE * pixel))

    drawn = np.random.default_rng(0).integers(len(from_a), size=(TURN_TRIALS, 2))
    turn = max(best_turn(from_a[drawn], from_b[drawn]), key=lambda each: inliers(each).sum())
    for _ in range(2):
        rows = inliers(turn)
        turn = best_turn(from_a[rows], from_b[rows])
    return turn if rows.sum() >= MIN_MATCHES else None


def error_auc(errors: ArrayLike, limit: float) -> float:
    """The area under recall against error, up to the limit and divided by it, by trapezoids."""
    ordered: Floats = np.sort(np.asarray(errors, float))
    x = np.concatenate([[0], ordered[ordered < limit], [limit]])
    recall = np.minimum(np.arange(len(x)), len(x) - 2) / len(ordered)
    return float(np.trapezoid(recall, x) / limit)
