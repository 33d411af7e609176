"""Robust fits to matches, and the checks that tell a real fit from luck."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from featcore.base.arrays import Floats, Mask, ReadOnly, one_to_one
from featcore.base.parameters import Parameters, parameter
from featcore.images.coordinates import jacobians
from featcore.matching.models import Fundamental, Homography, Model

SAMPLE_SIZES = {"homography": 4, "fundamental": 7}
MAX_FALSE_ALARMS = 1e-3  # how often matches at random may be expected to fit as well
PLANAR_FRACTION = 0.95


@dataclass(frozen=True)
class Fitter(Parameters):
    model: str = parameter(
        "homography",
        "Model",
        "A homography suits a flat scene or a camera that only turned; a fundamental matrix, "
        "depth.",
        choices=tuple(SAMPLE_SIZES),
    )
    estimator: str = parameter(
        "magsac",
        "Estimator",
        "RANSAC counts the inliers of each trial; MAGSAC weighs them by how well they fit.",
        choices=("magsac", "ransac"),
    )
    inlier_distance: float = parameter(
        3.0,
        "Inlier distance (px)",
        "How far from the model a match may lie and still support it.",
        between=(0.25, 10),
        step=0.25,
    )


@dataclass(frozen=True, eq=False)
class Fit(ReadOnly):
    geometry: Model | None
    """In the coordinates of the points given. None if the fit failed."""
    inliers: Mask
    reason: str = ""


def fit_geometry(xy_a: Floats, xy_b: Floats, fitter: Fitter) -> Fit:
    """Fit matches, which should come best first."""

    def failed(reason: str) -> Fit:
        return Fit(None, np.zeros(len(xy_a), bool), reason)

    # Many matches to one point are one piece of evidence, however many they are.
    separate = one_to_one(xy_a, xy_b)
    a, b, needed = xy_a[separate], xy_b[separate], SAMPLE_SIZES[fitter.model]
    if len(a) <= needed:
        return failed(f"It takes more than {needed} matches between distinct points, not {len(a)}.")
    geometry = solve(a, b, fitter)
    if geometry is None:
        return failed("No model fits these matches.")
    inliers = geometry.errors(xy_a, xy_b) <= fitter.inlier_distance
    support = inliers[separate]
    if _log_false_alarms(geometry, a, b, int(support.sum()), fitter) > math.log(MAX_FALSE_ALARMS):
        return failed(f"Chance would explain {support.sum()} inliers among {len(a)} matches.")
    flaw = _degeneracy(geometry, a[support], b[support], fitter.inlier_distance)
    return failed(flaw) if flaw else Fit(geometry, inliers)


def solve(xy_a: Floats, xy_b: Floats, fitter: Fitter) -> Model | None:
    """OpenCV's answer, unchecked."""
    method = cv2.USAC_MAGSAC if fitter.estimator == "magsac" else cv2.RANSAC
    distance = fitter.inlier_distance
    try:
        if fitter.model == "homography":
            matrix = cv2.findHomography(xy_a, xy_b, method, distance, None, 5000, 0.999)[0]
        else:
            matrix = cv2.findFundamentalMat(xy_a, xy_b, method, distance, 0.999, 5000)[0]
    except cv2.error:  # too few points, or some arrangements of them
        return None
    if matrix is None or matrix.shape != (3, 3) or not np.isfinite(matrix).all():
        return None
    values = np.asarray(matrix, float)
    return Homography(values) if fitter.model == "homography" else Fundamental(values)


def least_squares_fit(xy_a: Floats, xy_b: Floats, model: str) -> Model | None:
    """For points that are all right. Lines take eight or more."""
    if model == "homography":
        matrix = cv2.findHomography(xy_a, xy_b)[0]
        return None if matrix is None else Homography(np.asarray(matrix, float))
    matrix = cv2.findFundamentalMat(xy_a, xy_b, cv2.FM_8POINT)[0]
    return None if matrix is None else Fundamental(np.asarray(matrix, float))


def transfer_errors(plane: Homography, xy_a: Floats, xy_b: Floats) -> Floats:
    """How far each match is off the plane, in whichever photo shows it smaller."""
    zoom = np.sqrt(np.abs(np.linalg.det(jacobians(plane.matrix, xy_a))))
    return np.asarray(plane.errors(xy_a, xy_b) / zoom.clip(1, 8))


def _log_false_alarms(geometry: Model, a: Floats, b: Floats, inliers: int, fitter: Fitter) -> float:
    """How many models this good would turn up among random matches (Moisan and Stival, 2004)."""
    count, sample, distance = len(a), SAMPLE_SIZES[fitter.model], fitter.inlier_distance
    if inliers <= sample:
        return math.inf
    width, height = np.sqrt(12) * b.std(axis=0) + 1
    target = math.pi * distance**2 if sample == 4 else 2 * distance * math.hypot(width, height)
    # Keypoints cluster, so also try how often wrongly paired ones happen to fit.
    i, j = np.random.default_rng(0).integers(count, size=(2, 4000))
    lucky = (geometry.errors(a[i], b[j]) <= distance)[i != j].mean()
    chance = max(target / (width * height), lucky)

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    tries = math.log(count - sample) + log_choose(count, inliers) + log_choose(inliers, sample)
    return tries + (inliers - sample) * math.log(chance)


def _degeneracy(geometry: Model, a: Floats, b: Floats, distance: float) -> str | None:
    if min(np.linalg.eigvalsh(np.cov(xy.T))[0] for xy in (a, b)) < distance**2:
        return "The inliers lie along one line, which fixes no geometry."
    if isinstance(geometry, Fundamental):
        plane = solve(a, b, Fitter())
        errors = transfer_errors(plane, a, b) if isinstance(plane, Homography) else np.inf
        if np.mean(errors <= 2) > PLANAR_FRACTION:
            return "One homography explains the inliers, so many fundamental matrices fit alike."
        return None
    local = jacobians(geometry.matrix, a)
    stretch = np.linalg.svd(local, compute_uv=False)
    if (np.linalg.det(local) <= 0).any():
        return "The homography would mirror or fold the photo."
    if np.median(stretch[:, 0] / stretch[:, 1]) > 12:
        return "The homography would squash the photo almost to a line."
    return None
