import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from featcore import InputError
from featcore.images.coordinates import project
from featcore.keys.kinds.homography import as_homography

MATRIX = np.array([[1.06, -0.001, -299.2], [0.027, 1.05, -11.1], [1e-4, 2e-6, 1]])


@given(st.sampled_from([1, -1, 1e-9, 3e7]), st.integers(0, 99))
def test_projection_equals_opencv_at_any_scale(scale, seed):
    xy = np.random.default_rng(seed).uniform(0, 640, (20, 2))
    expected = cv2.perspectiveTransform(xy[None], MATRIX)[0]
    np.testing.assert_allclose(project(as_homography(MATRIX * scale), xy), expected)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (np.zeros((3, 3)), "singular"),
        (np.arange(9).reshape(3, 3), "singular"),
        (np.eye(4), "not 4×4"),
        (MATRIX * np.nan, "NaN"),
        ([[1, 2], [3]], "three rows"),
    ],
)
def test_bad_matrices_are_refused_by_cause(matrix, cause):
    with pytest.raises(InputError, match=cause):
        as_homography(matrix)
