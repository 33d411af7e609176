import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.spatial.distance import cdist

from featcore import match_pair
from featcore.evaluation.analysis.robustness import CHANGES, match_rates, prepare_trial
from featcore.features.descriptors.mops import MopsDescriptor
from featcore.features.descriptors.window import NormalisedWindowDescriptor, WindowDescriptor
from featcore.features.keypoints import Keypoints
from featcore.features.table import DETECTORS
from featcore.images.patches import sample
from featcore.images.photo import load_photo
from featcore.matching.neighbours import farthest_distances

ROUNDING = 1 / 64 if cv2.__version__.startswith("4.") else 0  # px: OpenCV 4 samples on 32nds


def at(*xy, angle=0.0):
    count = len(xy)
    return Keypoints(np.array(xy, float), np.ones(count), np.full(count, angle), np.ones(count))


def test_the_raw_window_is_the_pixels_and_differences_do_not_wrap(scene):
    rows = WindowDescriptor().describe(load_photo(scene), at((100, 50), (200, 90)))
    assert np.array_equal(rows[0], scene[48:53, 98:103].ravel())
    assert np.array_equal(rows[1] - rows[0], -(rows[0] - rows[1]))
    assert (rows[1] - rows[0]).min() < 0


@pytest.mark.parametrize("descriptor", [NormalisedWindowDescriptor(9, False), MopsDescriptor()])
def test_a_distance_stands_for_the_correlation(scene, descriptor):
    a, b = descriptor.describe(load_photo(scene), at((100, 50), (103, 52)))
    expected = np.corrcoef(a, b)[0, 1]
    assert descriptor.correlation(np.linalg.norm(a - b)) == pytest.approx(expected, abs=1e-5)


def test_mops_equals_its_recipe(scene):
    photo, angle = load_photo(scene), 0.7
    v, u = 5 * (np.mgrid[:8, :8] - 3.5)
    x, y = (
        200.3 + u * np.cos(angle) - v * np.sin(angle),
        150 + u * np.sin(angle) + v * np.cos(angle),
    )
    patch = map_coordinates(gaussian_filter(photo.grey.astype(float), 2.5), [y, x], order=1).ravel()
    (row,) = MopsDescriptor().describe(photo, at((200.3, 150), angle=angle))
    np.testing.assert_allclose(row, (patch - patch.mean()) / patch.std(), atol=1e-3 + ROUNDING / 2)


@pytest.mark.parametrize(
    ("switch", "change", "amount"),
    [("rotate", "rotation", 90), ("normalise", "contrast", 0.3)],
)
def test_each_step_of_mops_buys_something(scene, switch, change, amount):
    trial, place = (
        prepare_trial(load_photo(scene), DETECTORS["harris"]),
        CHANGES[change].index(amount),
    )
    on, off = (
        match_rates(trial, MopsDescriptor(**{switch: each}))[change][place] for each in (1, 0)
    )
    assert 1 >= on > off + 0.1


def test_blur_buys_tolerance_of_a_misplaced_keypoint(scene):
    xy = np.random.default_rng(0).uniform(40, 280, (100, 2))

    def change(descriptor):
        here, beside = (
            descriptor.describe(load_photo(scene), at(*each)) for each in (xy, xy + 1.5)
        )
        return np.linalg.norm(here - beside, axis=1).mean()

    assert change(MopsDescriptor()) < 0.6 * change(MopsDescriptor(blur=False))


def test_more_points_than_remap_takes():
    xy = np.random.default_rng(0).uniform(0, 9, (40_000, 2))
    ramp = np.arange(100, dtype=np.float32).reshape(10, 10)
    np.testing.assert_allclose(sample(ramp, xy), xy @ [1, 10], atol=1e-3 + 11 * ROUNDING)


def test_the_relative_score_with_a_fixed_ratio_cut(planar):
    a, b, key = planar
    options = {"method": "harris-window", "score": "relative", "threshold": 0.05, "ratio_cut": 0.8}
    result = match_pair(a, b, key=key, **options)
    matches = result.evaluation.matches
    distances = np.sort(cdist(matches.a.descriptors, matches.b.descriptors), axis=1)
    relative, ratio = distances[:, 0] / distances[:, -1], distances[:, 0] / distances[:, 1]
    np.testing.assert_allclose(result.evaluation.scores, relative, rtol=1e-4)
    assert result.kept == ((relative < 0.05) & (ratio < 0.8)).sum() < (relative < 0.05).sum()


def test_the_farthest_by_hamming_distance():
    a, b = np.random.default_rng(0).integers(0, 256, (2, 50, 4), np.uint8)
    expected = np.bitwise_count(a[:, None] ^ b).sum(axis=2).max(axis=1)
    assert np.array_equal(farthest_distances(a, b), expected)
