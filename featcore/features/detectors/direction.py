"""Giving a keypoint a direction that turns with the photo."""

import numpy as np

from featcore.base.arrays import Array, Floats
from featcore.images.patches import blur, sample

SIGMA = 4.5


def gradient_direction(image: Array, xy: Floats) -> Floats:
    """The direction in which the heavily smoothed image brightens."""
    neighbours = xy[:, None] + np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
    right, left, below, above = sample(blur(image, SIGMA), neighbours).T
    return np.asarray(np.arctan2(below - above, right - left), float)


def resolve_sign(axis: Floats, reference: Floats) -> Floats:
    """An eigenvector points either way. Take the way that agrees with `reference`."""
    return np.where(np.cos(axis - reference) < 0, axis + np.pi, axis)
