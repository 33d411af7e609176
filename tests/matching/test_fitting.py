import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from featcore import match_pair
from featcore.evaluation.analysis.fit_error import fit_kept
from featcore.matching.fitting import Fitter, fit_geometry

H = np.array([[1.1, 0.1, -20], [-0.1, 0.9, 30], [2e-4, 0, 1]])
fitters = st.builds(
    Fitter, st.sampled_from(["homography", "fundamental"]), st.sampled_from(["magsac", "ransac"])
)


def points(seed, count):
    return np.random.default_rng(seed).uniform(0, 600, (count, 2))


@pytest.mark.parametrize("estimator", ["magsac", "ransac"])
def test_planted_inliers_are_found(estimator):
    xy_a, xy_b = points(0, 200), points(1, 200)
    xy_b[:80] = cv2.perspectiveTransform(xy_a[None, :80], H)[0] + points(2, 80) / 600 - 0.5
    fit = fit_geometry(xy_a, xy_b, Fitter(estimator=estimator))
    assert fit.inliers.tolist() == [True] * 80 + [False] * 120


@given(st.integers(0, 999), st.sampled_from([0, 4, 5, 8, 12, 40, 400]), fitters)
def test_random_matches_give_no_fit(seed, count, fitter):
    fit = fit_geometry(points(seed, count), points(seed + 1000, count), fitter)
    assert fit.geometry is None
    assert fit.reason
    assert not fit.inliers.any()


def test_many_matches_to_one_point_are_no_evidence():
    xy_b = points(1, 100)
    xy_b[:70] = 300
    assert fit_geometry(points(0, 100), xy_b, Fitter(estimator="ransac")).geometry is None


@pytest.mark.parametrize(
    ("xy_a", "change", "fitter", "cause"),
    [
        (points(0, 50), (-1, 1), Fitter(estimator="ransac"), "mirror"),
        (points(0, 50) * (1, 0.005), (1, 1), Fitter(estimator="ransac"), "one line"),
        (points(0, 50), (1.1, 1), Fitter("fundamental", "ransac"), "One homography explains"),
    ],
)
def test_degenerate_fits_are_no_fits(xy_a, change, fitter, cause):
    assert cause in fit_geometry(xy_a, xy_a * change + points(5, 50) / 2000, fitter).reason


def test_a_fit_is_reported_in_original_pixels(planar):
    a, b, key = planar
    found = fit_kept(match_pair(a, b, key=key, max_size=300).evaluation, 0.75, Fitter())
    assert found.error < 0.3
    assert found.corner_error < 1.5
    np.testing.assert_allclose(found.in_original.matrix, np.loadtxt(key), atol=1)


def test_depth_needs_the_fundamental_matrix(motorcycle):
    evaluation = match_pair(motorcycle.a.pixels, motorcycle.b.pixels, key=motorcycle.key).evaluation
    plane, lines = (
        fit_kept(evaluation, 0.75, Fitter(model)) for model in ("homography", "fundamental")
    )
    assert lines.error < 0.5 < 5 < plane.error
