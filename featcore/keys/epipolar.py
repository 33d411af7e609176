"""The key for a scene with depth. It knows only the line in B on which a point's partner lies."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.keys.answer_key import AnswerKey

WEAKER = "This is the weaker test: a wrong match that happens to lie on its line passes."


@dataclass(frozen=True, eq=False)
class EpipolarKey(AnswerKey):
    kind = "epipolar"

    fundamental: Floats
    """F, with bᵀ F a = 0 for partners a and b."""

    def lines(self, xy_a: Floats) -> Floats:
        """Each point's line in B as (nx, ny, c), with n a unit normal. NaN at the epipole."""
        lines = xy_a @ self.fundamental[:, :2].T + self.fundamental[:, 2]
        length = np.hypot(lines[:, :1], lines[:, 1:2])
        return np.asarray(lines / np.where(length, length, np.nan))

    def nearest_allowed(self, xy_a: Floats, xy_b: Floats) -> Floats:
        lines = self.lines(xy_a)
        distance = (lines[:, :2] * xy_b).sum(axis=1) + lines[:, 2]
        return np.asarray(xy_b - distance[:, None] * lines[:, :2])

    def swapped(self) -> Self:
        return replace(self, fundamental=self.fundamental.T)

    def in_frames(self, from_a: Floats, from_b: Floats) -> Self:
        fundamental = from_b.T @ self.fundamental @ from_a
        return replace(self, fundamental=fundamental / np.linalg.norm(fundamental))

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"fundamental": self.fundamental.tolist()}


def as_fundamental(matrix: Floats) -> Floats:
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or not matrix[:2].any():
        raise InputError("A fundamental matrix must be 3×3, finite and not zero.")
    return np.asarray(matrix / np.abs(matrix).max())
