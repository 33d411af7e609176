"""Radial lens distortion, in the division model (Fitzgibbon, 2001)."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featcore.base.arrays import Floats
from featcore.images.coordinates import project
from featcore.images.decoding import Size
from featcore.keys.cameras.camera import Camera


@dataclass(frozen=True)
class Lens:
    """A point at radius r from the photo's centre belongs at r ÷ (1 + k·r²).

    r is in half diagonals, so k does not depend on the photo's resolution. Barrel is negative.
    """

    size: Size = (1, 1)
    k: float = 0.0
    camera: Camera | None = None
    """If it is calibrated, it does the straightening, and k is only near to it."""

    @classmethod
    def of(cls, camera: Camera, size: Size) -> Self:
        if not (any(camera.distortion) or camera.is_wide):
            return cls(size)
        lens, xy = cls(size, camera=camera), np.array([[0.2, 0.2], [0.8, 0.8]]) * size
        bent, straight = lens._squared_radii(xy), lens._squared_radii(lens.straighten(xy))
        return replace(lens, k=float(np.mean((np.sqrt(bent / straight) - 1) / bent)))

    @property
    def to_unit(self) -> Floats:
        """From pixels to half diagonals about the centre, as a 3×3 matrix."""
        (x, y), radius = self._centre, self._radius
        return np.asarray(np.array([[1, 0, -x], [0, 1, -y], [0, 0, radius]]) / radius)

    def straighten(self, xy: Floats) -> Floats:
        if self.camera:
            rays = self.camera.bearings(xy)
            return project(self.camera.intrinsics, rays[:, :2] / rays[:, 2:])
        return self._scaled(xy, 1 / (1 + self.k * self._squared_radii(xy)).clip(0.1))

    def bend(self, xy: Floats) -> Floats:
        if self.camera:
            rays = np.column_stack([xy, np.ones(len(xy))]) @ np.linalg.inv(self.camera.intrinsics).T
            return self.camera.pixels(rays)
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
