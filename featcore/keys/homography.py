"""The key for a flat scene, or for a camera that only turned."""

from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.images.coordinates import project
from featcore.keys.answer_key import AnswerKey


@dataclass(frozen=True, eq=False)
class HomographyKey(AnswerKey):
    kind = "homography"

    a_to_b: Floats

    def locate(self, xy_a: Floats) -> Floats:
        return project(self.a_to_b, xy_a)

    def swapped(self) -> Self:
        return replace(self, a_to_b=as_homography(np.linalg.inv(self.a_to_b)))

    def in_frames(self, from_a: Floats, from_b: Floats) -> Self:
        """The same key for other coordinates, given the maps from those to the present ones."""
        return replace(self, a_to_b=as_homography(np.linalg.inv(from_b) @ self.a_to_b @ from_a))

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"a_to_b": self.a_to_b.tolist()}


def as_homography(values: ArrayLike) -> Floats:
    """A checked 3×3 matrix, scaled to end in 1, from a homography or a 2×3 affine map."""
    try:
        matrix = np.array(values, float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError("The matrix must be three rows of three numbers.") from error
    if matrix.shape == (2, 3):
        matrix = np.vstack([matrix, [0, 0, 1]])
    if matrix.shape != (3, 3):
        shape = "×".join(map(str, matrix.shape)) or "a single number"
        raise InputError(f"The matrix must be 3×3 (or 2×3 for an affine map), not {shape}.")
    if not np.isfinite(matrix).all():
        raise InputError("The matrix contains NaN or infinity.")
    if _is_singular(matrix):
        raise InputError("The matrix is singular: it would flatten the photo to a line or a point.")
    largest = np.abs(matrix).max()
    return np.asarray(matrix / (matrix[2, 2] if abs(matrix[2, 2]) > 1e-12 * largest else largest))


def _is_singular(matrix: Floats) -> bool:
    # Entries differ by orders of magnitude, so the determinant is held against its own terms.
    unit = matrix / (np.abs(matrix).max() or 1)
    terms = sum(abs(unit[0, i] * unit[1, j] * unit[2, k]) for i, j, k in permutations(range(3)))
    return bool(abs(np.linalg.det(unit)) <= max(1e-7 * terms, 1e-30))
