"""Mapping points by a homography, and the area that they span."""

import cv2
import numpy as np

from featcore.base.arrays import Floats


def project(homography: Floats, xy: Floats) -> Floats:
    """Map (n, 2) points, with the perspective divide. The horizon lands very far away."""
    mapped = xy @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[:, :2] / np.where(mapped[:, 2:], mapped[:, 2:], 1e-30))


def jacobians(homography: Floats, xy: Floats) -> Floats:
    """How a homography stretches and turns the surroundings of each point: (n, 2, 2)."""
    depth = (xy @ homography[2, :2] + homography[2, 2])[:, None, None]
    linear = homography[:2, :2] - project(homography, xy)[:, :, None] * homography[2, :2]
    return np.asarray(linear / np.where(depth, depth, 1e-30))


def normalise_homography(matrix: Floats) -> Floats:
    """Scaled to end in 1, unless it ends in 0."""
    largest = np.abs(matrix).max()
    return np.asarray(matrix / (matrix[2, 2] if abs(matrix[2, 2]) > 1e-12 * largest else largest))


def hull_area(xy: Floats) -> float:
    return cv2.contourArea(cv2.convexHull(xy.astype(np.float32)))


def translation(step: Floats) -> Floats:
    return np.array([[1, 0, step[0]], [0, 1, step[1]], [0, 0, 1]], float)


def spots_across(size: tuple[int, int], count: int) -> Floats:
    """The centres of count × count cells that tile a photo."""
    return np.asarray((np.argwhere(np.ones((count, count))) + 0.5) / count * size)
