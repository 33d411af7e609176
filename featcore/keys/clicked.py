"""A homography from pairs of points that someone clicked."""

from itertools import combinations

import cv2
import numpy as np

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.images.coordinates import jacobians
from featcore.keys.homography import MATRIX_FILE, HomographyKey, as_homography

MIN_PAIRS = 4
MAX_PAIRS = 24
FILE_NAME = MATRIX_FILE


def key_from_clicks(xy_a: Floats, xy_b: Floats) -> HomographyKey:
    """The least-squares fit: every pair counts, so a misplaced one shows in its residual."""
    if len(xy_a) < MIN_PAIRS:
        raise InputError(
            f"A homography needs {MIN_PAIRS} pairs; click {MIN_PAIRS - len(xy_a)} more."
        )
    for side, xy in (("A", xy_a), ("B", xy_b)):
        if not _spans_a_plane(xy):
            raise InputError(f"Too many of the points in {side} lie on one line. Add another pair.")
    matrix = as_homography(cv2.findHomography(xy_a, xy_b)[0])
    if len(np.unique(np.sign(np.linalg.det(jacobians(matrix, xy_a))))) > 1:
        raise InputError("These pairs would fold the photo over. Were two of them mixed up?")
    return HomographyKey(matrix, reason=f"A homography through {len(xy_a)} clicked pairs.")


def _spans_a_plane(xy: Floats) -> bool:
    """Whether some four of the points have no three in line."""
    triangles = xy[np.array(list(combinations(range(len(xy)), 4)))][
        :, list(combinations(range(4), 3))
    ]
    areas = np.abs(np.linalg.det(triangles[:, :, 1:] - triangles[:, :, :1]))
    return bool(areas.min(axis=1).max() > 0.01 * np.ptp(xy, axis=0).max() ** 2)
