"""Radial lens distortion, in the division model (Fitzgibbon, 2001)."""

import math
from dataclasses import dataclass

import numpy as np

from featcore.base.arrays import Floats
from featcore.images.decoding import Size


@dataclass(frozen=True)
class Lens:
    """A point at radius r from the photo's centre belongs at r ÷ (1 + k·r²).

    r is in half diagonals, so k does not depend on the photo's resolution. Barrel is negative.
    """

    size: Size = (1, 1)
    k: float = 0.0

    @property
    def to_unit(self) -> Floats:
        """From pixels to half diagonals about the centre, as a 3×3 matrix."""
        (x, y), radius = self._centre, self._radius
        return np.asarray(np.array([[1, 0, -x], [0, 1, -y], [0, 0, radius]]) / radius)

    def straighten(self, xy: Floats) -> Floats:
        return self._scaled(xy, 1 / (1 + self.k * self._squared_radii(xy)).clip(0.1))

    def bend(self, xy: Floats) -> Floats:
        root = np.sqrt((1 - 4 * self.k * self._squared_radii(xy)).clip(0))
        return self._scaled(xy, 2 / (1 + root))

    @property
    def _centre(self) -> Floats:
        return np.array([(side - 1) / 2 for side in self.size])

    @property
    def _radius(self) -> float:
        return math.hypot(*self.size) / 2

    def _squared_radii(self, xy: Floats) -> Floats:
        return np.asarray(((xy - self._centre) ** 2).sum(axis=-1, keepdims=True) / self._radius**2)

    def _scaled(self, xy: Floats, factor: Floats) -> Floats:
        return np.asarray(self._centre + (xy - self._centre) * factor) if self.k else xy
