"""The epipolar geometry of correspondences, lens distortion included."""

from dataclasses import replace

import cv2
import numpy as np

from featcore.base.arrays import Floats
from featcore.images.coordinates import project
from featcore.images.photo import Photo
from featcore.keys.evidence.repeats import planes_in
from featcore.keys.evidence.tracking import ON_LINE
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.geometry.curves import Curves
from featcore.keys.geometry.lens import Lens
from featcore.matching.fitting import Fitter, solve
from featcore.matching.models import Fundamental, Homography

MAX_POINTS = 600  # more cost time, and fit no better
SEED_NOISE = 1.0  # px, beyond which a point counts for less and less
MAX_BARREL = 0.45  # as `Lens.k`: an action camera's
MAX_PINCUSHION = 0.225  # more than any zoom lens has
STRAIGHT, SAME_LENS = 15, 30  # residuals for each unit of k, and of the two lenses' difference
EPIPOLES = 200  # trials, which find it even if five in six points off the plane are wrong


def fit_curves(found: Anchors, a: Photo, b: Photo) -> Curves | None:
    """A robust start, refined."""
    plane = next(planes_in(found), None)
    starts = [solve(found.xy_a, found.xy_b, Fitter("fundamental", inlier_distance=ON_LINE))]
    if plane and np.median(plane.errors(found.xy_a, found.xy_b)) < 2 * ON_LINE:
        starts.append(_plane_and_parallax(found, plane))
    fits = [
        refine_curves(Curves(start, Lens(a.size), Lens(b.size)), found)
        for start in starts
        if isinstance(start, Fundamental)
    ]
    return max(
        fits, key=lambda each: np.sum(each.errors(found.xy_a, found.xy_b) <= ON_LINE), default=None
    )


def refine_curves(curves: Curves, found: Anchors, noise: float = SEED_NOISE) -> Curves:
    """Minimise the Sampson distances, robustly, over a matrix of rank 2 and both lenses."""
    from scipy.optimize import least_squares  # slow to import

    some = found.thinned(MAX_POINTS)
    unit_a, unit_b = curves.lens_a.to_unit, curves.lens_b.to_unit
    xy_a, xy_b = project(unit_a, some.xy_a), project(unit_b, some.xy_b)
    start = curves.fundamental.in_frames(np.linalg.inv(unit_a), np.linalg.inv(unit_b))
    left, singular, right = np.linalg.svd(start.matrix)

    def matrix(values: Floats) -> Floats:
        turn_left, turn_right = cv2.Rodrigues(values[:3])[0], cv2.Rodrigues(values[3:6])[0]
        return np.asarray(left @ turn_left @ np.diag([1, values[6], 0]) @ turn_right @ right)

    def residuals(values: Floats) -> Floats:
        (k_a, k_b), fundamental = values[7:], matrix(values)
        lifted_a = np.column_stack([xy_a, 1 + k_a * (xy_a**2).sum(axis=1)])
        lifted_b = np.column_stack([xy_b, 1 + k_b * (xy_b**2).sum(axis=1)])
        in_b, in_a = lifted_a @ fundamental.T, lifted_b @ fundamental
        slope_a = (in_a[:, :2] + 2 * k_a * xy_a * in_a[:, 2:]) * unit_a[0, 0]
        slope_b = (in_b[:, :2] + 2 * k_b * xy_b * in_b[:, 2:]) * unit_b[0, 0]
        length = np.sqrt((slope_a**2 + slope_b**2).sum(axis=1)).clip(1e-12)
        distances = (in_b * lifted_b).sum(axis=1) / length / noise
        robust = np.sign(distances) * np.sqrt(np.log1p(distances**2))
        # Where the photos cannot tell, the lenses are alike and straight.
        return np.append(robust, [STRAIGHT * k_a, STRAIGHT * k_b, SAME_LENS * (k_a - k_b)])

    first = np.r_[np.zeros(6), singular[1] / singular[0], curves.lens_a.k, curves.lens_b.k]
    best = least_squares(residuals, first, x_scale="jac", ftol=1e-3, max_nfev=20).x
    k_a, k_b = best[7:].clip(-MAX_BARREL, MAX_PINCUSHION).tolist()
    fundamental = Fundamental(matrix(best)).in_frames(unit_a, unit_b)
    return Curves(fundamental, replace(curves.lens_a, k=k_a), replace(curves.lens_b, k=k_b))


def _plane_and_parallax(found: Anchors, plane: Homography) -> Fundamental:
    """F = [e]× H. Seven points drawn at random would nearly all lie on a dominant plane.

    A point off the plane lies on the line from where the plane puts it to the epipole e.
    """
    on_plane = plane.locate(found.xy_a)
    off = np.hypot(*(found.xy_b - on_plane).T) > 2 * ON_LINE
    on_plane, seen = (
        np.column_stack([xy[off], np.ones(off.sum())]) for xy in (on_plane, found.xy_b)
    )
    epipole = np.array([1.0, 0, 0])  # any will do for the plane itself
    if off.sum() >= 2:
        lines = np.cross(on_plane, seen)
        i, j = np.random.default_rng(0).integers(len(lines), size=(2, EPIPOLES))
        epipoles = np.cross(lines[i], lines[j])
        through = np.cross(epipoles[:, None], on_plane[:MAX_POINTS])
        reach = ON_LINE * np.hypot(through[..., 0], through[..., 1])
        fitting = (np.abs((through * seen[:MAX_POINTS]).sum(axis=2)) < reach).sum(axis=1)
        epipole = epipoles[fitting.argmax()] if fitting.any() else epipole
    return Fundamental(np.cross(epipole, plane.matrix, axisb=0, axisc=0))
