"""The key for a scene with depth. It knows only the line in B on which a point's partner lies."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.errors import InputError
from featcore.keys.answer_key import AnswerKey, KeyInput
from featcore.keys.cameras import cameras_of, lists_cameras, read_cameras
from featcore.keys.matrices import FUNDAMENTAL_NAMES, read_matrix
from featcore.matching.models import Fundamental

WEAKER = "This is the weaker test: a wrong match that happens to lie on its line passes."


@dataclass(frozen=True, eq=False)
class EpipolarKey(AnswerKey):
    kind = "epipolar"
    checks = ("lines",)
    blind_spot = (
        "An epipolar key does not say where a partner is, so it cannot tell the detector’s losses "
        "from the descriptor’s."
    )

    fundamental: Floats
    """F, with bᵀ F a = 0 for partners a and b."""

    @property
    def title(self) -> str:
        return f"{super().title}, the weaker test"

    @property
    def geometry(self) -> Fundamental:
        return Fundamental(self.fundamental)

    def locate(self, xy_a: Floats) -> Floats:
        return np.full(xy_a.shape, np.nan)

    def directions(self, xy_a: Floats) -> Floats:
        return self.geometry.directions(xy_a)

    def nearest_allowed(self, xy_a: Floats, xy_b: Floats) -> Floats:
        return self.geometry.nearest_allowed(xy_a, xy_b)

    def swapped(self) -> Self:
        return replace(self, fundamental=self.fundamental.T)

    @classmethod
    def read(cls, given: KeyInput) -> Self | None:
        """A list of cameras, or a matrix named F."""
        if lists_cameras(given.text):
            a, b = cameras_of(read_cameras(given.text), given.a.name, given.b.name)
            reason = f"Epipolar lines of calibrated cameras, {a.angle_to(b):.1f}° apart. {WEAKER}"
            return cls(as_fundamental(a.fundamental_to(b)), reason=reason)
        name, matrix = read_matrix(given.text) if given.text else ("", np.empty(0))
        return cls(as_fundamental(matrix), reason=WEAKER) if name in FUNDAMENTAL_NAMES else None

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"fundamental": self.fundamental.tolist()}


def as_fundamental(matrix: Floats) -> Floats:
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or not matrix[:2].any():
        raise InputError("A fundamental matrix must be 3×3, finite and not zero.")
    return np.asarray(matrix / np.abs(matrix).max())
