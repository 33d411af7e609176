"""Epipolar lines, as two lenses bend them."""

from dataclasses import dataclass, field
from typing import ClassVar

import cv2
import numpy as np

from featcore.base.arrays import Floats
from featcore.images.coordinates import project
from featcore.images.photo import Photo
from featcore.keys.cameras.camera import Cameras
from featcore.keys.geometry.lens import Lens
from featcore.matching.models import Fundamental


@dataclass(frozen=True, eq=False)
class Curves:
    is_exact: ClassVar[bool] = False
    """Whether its working copy keeps the calibration, and so needs no refining."""

    fundamental: Fundamental
    """Between straightened points."""
    lens_a: Lens = field(default_factory=Lens)
    lens_b: Lens = field(default_factory=Lens)

    @classmethod
    def between(cls, cameras: Cameras, a: Photo, b: Photo) -> Curves:
        matrix = cameras[0].fundamental_to(cameras[1])
        lenses = Lens.of(cameras[0], a.original_size), Lens.of(cameras[1], b.original_size)
        return cls(Fundamental(matrix / np.abs(matrix).max()), *lenses)

    def nearest_allowed(self, xy_a: Floats, xy_b: Floats) -> Floats:
        straight = self.lens_a.straighten(xy_a), self.lens_b.straighten(xy_b)
        return self.lens_b.bend(self.fundamental.nearest_allowed(*straight))

    def errors(self, xy_a: Floats, xy_b: Floats) -> Floats:
        return np.asarray(np.hypot(*(xy_b - self.nearest_allowed(xy_a, xy_b)).T))

    def directions(self, xy_a: Floats, xy_b: Floats | None = None) -> Floats:
        """Unit vectors along them, near `xy_b` if that makes a difference."""
        return self.fundamental.directions(self.lens_a.straighten(xy_a))

    def parallax(self, xy_a: Floats, xy_b: Floats) -> Floats:
        """Roughly how far each point of B is from where it would be if it were infinitely distant.

        It assumes an ordinary lens, whose focal length is 0.8 of the photo's diagonal.
        """
        to_ray_a, to_ray_b = (
            np.diag([1, 1, 1.6]) @ lens.to_unit for lens in (self.lens_a, self.lens_b)
        )
        essential = self.fundamental.in_frames(np.linalg.inv(to_ray_a), np.linalg.inv(to_ray_b))
        *turns, _ = cv2.decomposeEssentialMat(essential.matrix)
        distances = [
            np.hypot(*(xy_b - project(np.linalg.inv(to_ray_b) @ turn @ to_ray_a, xy_a)).T)
            for turn in turns
        ]
        return np.asarray(np.fmin(*distances))

    def in_working(self, a: Photo, b: Photo) -> Curves:
        """From original pixels to those of these working copies."""
        fundamental = self.fundamental.in_frames(
            *(np.linalg.inv(each.shrinking) for each in (a, b))
        )
        return Curves(fundamental, Lens(a.size, self.lens_a.k), Lens(b.size, self.lens_b.k))

    def in_originals(self, a: Photo, b: Photo) -> Curves:
        lenses = Lens(a.original_size, self.lens_a.k), Lens(b.original_size, self.lens_b.k)
        return Curves(self.fundamental.in_frames(a.shrinking, b.shrinking), *lenses)

    def swapped(self) -> Curves:
        return Curves(self.fundamental.swapped(), self.lens_b, self.lens_a)
