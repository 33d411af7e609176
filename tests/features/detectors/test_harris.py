import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from skimage.feature import corner_harris

from featcore import match_pair
from featcore.evaluation.analysis.repeatability import redetect
from featcore.features.detectors.harris import HarrisDetector
from featcore.features.table import PRESETS
from featcore.images.photo import load_photo
from featcore.images.warps import Warp
from featcore.keys.pairs import warped_pair
from featcore.matching.methods import choose_method


@pytest.fixture
def grey(scene):
    return load_photo(scene).grey


def assert_proportional(ours, theirs):
    np.testing.assert_allclose(ours / ours.max(), theirs / theirs.max(), atol=1e-4)


@pytest.mark.parametrize("sobel", [1, 3, 5, 7])
@pytest.mark.parametrize(("block", "k"), [(2, 0.04), (3, 0.02), (7, 0.06)])
def test_responses_equal_opencv_up_to_scale(grey, sobel, block, k):
    settings = {"smoothing": 0, "window": "box", "block": block, "sobel": sobel, "k": k}
    harris, shi = HarrisDetector(**settings), HarrisDetector(measure="shi-tomasi", **settings)
    tensor = harris.tensor(grey)
    assert_proportional(harris.response(tensor), cv2.cornerHarris(grey, block, sobel, k))
    assert_proportional(shi.response(tensor), cv2.cornerMinEigenVal(grey, block, ksize=sobel))


@pytest.mark.parametrize(("measure", "method"), [("harris", "k"), ("harmonic", "eps")])
def test_the_gaussian_window_equals_scikit_image(grey, measure, method):
    harris, inside = HarrisDetector(smoothing=0, measure=measure), np.s_[10:-10, 10:-10]
    expected = corner_harris(grey, method, k=0.04, eps=1e-12, sigma=1.5)
    assert_proportional(harris.response(harris.tensor(grey))[inside], expected[inside])


@pytest.mark.parametrize("sobel", [1, 3, 5, 7])
def test_gradients_are_in_grey_levels_per_pixel(sobel):
    y, x = np.mgrid[:30, :30]
    ix, iy = HarrisDetector(sobel=sobel).gradients(2 * x + 3 * y)
    assert (ix[15, 15], iy[15, 15]) == pytest.approx((2, 3), abs=1e-3)


def test_a_rectangle_has_four_corners_that_point_inwards():
    image = np.zeros((80, 120), np.uint8)
    image[20:60, 30:90] = 200
    found = HarrisDetector().detect(load_photo(image), 99)
    corners = [(29.5, 19.5), (89.5, 19.5), (29.5, 59.5), (89.5, 59.5)]
    distance, rows = KDTree(found.xy).query(corners)
    assert len(found) == 4
    assert distance.max() < 2.5
    np.testing.assert_allclose(np.degrees(found.angle[rows]), [45, 135, -45, -135], atol=1)


def test_sub_pixel_positions_follow_a_sub_pixel_shift(grey):
    shift = np.array([[1, 0, 0.4], [0, 1, 0.3]])
    moved = cv2.warpAffine(grey, shift, grey.shape[::-1], flags=cv2.INTER_CUBIC)
    a, b = (HarrisDetector().detect(load_photo(each), 200).xy for each in (grey, moved))
    assert np.median(KDTree(b).query(a + shift[:, 2])[0]) < 0.15


def test_the_exercise_s_corners_are_ten_pixels_apart(scene):
    photo = load_photo(scene)
    found = choose_method("harris-mops", PRESETS["exercise"]).extractor.detector.detect(photo, 4000)
    assert pdist(found.xy).min() >= 10
    assert photo.contains(found.xy, 10).all()
    assert 0.01 < found.response.min() < 0.012


@pytest.mark.parametrize("direction", ["gradient", "eigenvector"])
@pytest.mark.parametrize("degrees", [30, 90, 180])
def test_turned_corners_still_match(scene, degrees, direction):
    pair = warped_pair(load_photo(scene), Warp(degrees))
    options = {"method": "harris-mops", "parameters": {"harris.direction": direction}}
    result = match_pair(scene, pair.b.pixels, key=pair.key, **options)
    matches = result.evaluation.matches
    redetected = redetect(pair, matches.a.keypoints, matches.b.keypoints, 3).with_partner
    assert result.correct >= 0.85 * redetected > 100


def test_only_the_pyramid_survives_half_size(scene):
    half = cv2.resize(scene, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    key = [[0.5, 0, -0.25], [0, 0.5, -0.25]]
    multi, single = (
        match_pair(scene, half, key=key, method=name) for name in ("mops", "harris-mops")
    )
    assert multi.correct >= 5 * max(single.correct, 20)


@pytest.mark.parametrize(
    ("method", "correct", "auc"), [("harris-mops", 260, 0.98), ("harris-window", 190, 0.9)]
)
def test_yosemite(yosemite, method, correct, auc):
    a, b, key = yosemite
    result = match_pair(a, b, key=key, method=method, max_keypoints=600)
    assert result.correct >= correct
    assert result.roc_auc >= auc
