"""The relative pose that some matches give, held against the true cameras."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.arrays import Floats, Integers, defined
from featcore.keys.cameras.camera import Cameras
from featcore.matching.matches import Matches

INLIER_DISTANCE = 1.5  # px of the working copy
MIN_MATCHES = 6  # five fit up to ten poses
ITERATIONS = {"min_iterations": 100, "max_iterations": 10_000}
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
    """Of its direction, whatever its sign, as SuperGlue's evaluation has it."""

    @property
    def worse(self) -> float:
        return max(self.rotation, self.translation)

    def summary(self) -> dict[str, float | None]:
        return {
            "pose_error": defined(self.worse),
            "rotation_error": defined(self.rotation),
            "translation_error": defined(self.translation),
        }

    def __str__(self) -> str:
        if math.isinf(self.worse):
            return "no pose was found"
        return f"{self.rotation:.2f}° in rotation, {self.translation:.2f}° in translation"


@cache
def pose_obstacle() -> str | None:
    """Why no pose can be found on this computer, if none can."""
    return None if find_spec("poselib") else NO_POSELIB


def pose_error(matches: Matches, rows: Integers, cameras: Cameras) -> PoseError:
    """By PoseLib's five-point LO-RANSAC and its refinement."""
    import poselib

    if len(rows) < MIN_MATCHES:
        return PoseError()
    (first, second), a, b = cameras, matches.a.photo, matches.b.photo
    rays_a = first.rays(a.to_original(matches.xy_a[rows]))
    rays_b = second.rays(b.to_original(matches.xy_b[rows]))
    pixel = 2 / (first.focal_length * a.shrinking[0, 0] + second.focal_length * b.shrinking[0, 0])
    search = {"max_epipolar_error": INLIER_DISTANCE * pixel, **ITERATIONS}
    found, report = poselib.estimate_relative_pose(
        rays_a, rays_b, _UNIT_CAMERA, _UNIT_CAMERA, search, {"loss_scale": pixel / 2}
    )
    rotation, baseline = first.pose_of(second)
    lengths = np.linalg.norm(baseline) * np.linalg.norm(found.t)
    if report["num_inliers"] < MIN_MATCHES or not lengths > 0:
        return PoseError()
    cosines = (np.trace(found.R @ rotation.T) - 1) / 2, abs(baseline @ found.t) / lengths
    return PoseError(*np.degrees(np.arccos(np.clip(cosines, -1, 1))).tolist())


def error_auc(errors: ArrayLike, limit: float) -> float:
    """The area under recall against error, up to the limit and divided by it, by trapezoids."""
    ordered: Floats = np.sort(np.asarray(errors, float))
    x = np.concatenate([[0], ordered[ordered < limit], [limit]])
    recall = np.minimum(np.arange(len(x)), len(x) - 2) / len(ordered)
    return float(np.trapezoid(recall, x) / limit)
