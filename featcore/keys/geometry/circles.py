"""Epipolar lines for lenses that may see past 90°, where no plane can show them straight.

Each is a great circle of the directions in which B looks.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featcore.base.arrays import Floats
from featcore.images.photo import Photo
from featcore.keys.cameras.camera import Cameras
from featcore.keys.geometry.curves import Curves

STEP = 1e-4  # radians along a circle, for its direction
NEARLY_STRAIGHT = 20  # px


@dataclass(frozen=True, eq=False, kw_only=True)
class Circles(Curves):
    is_exact = True

    cameras: Cameras

    def nearest_allowed(self, xy_a: Floats, xy_b: Floats) -> Floats:
        foot, along = self._nearest(xy_a, self.cameras[1].bearings(xy_b))
        # The nearest direction is not quite the nearest pixel.
        slide = ((xy_b - foot) * along).sum(axis=1, keepdims=True)
        return np.asarray(foot + np.where(np.abs(slide) < NEARLY_STRAIGHT, slide, 0) * along)

    def directions(self, xy_a: Floats, xy_b: Floats | None = None) -> Floats:
        first, second = self.cameras
        far = first.bearings(xy_a) @ first.pose_of(second)[0].T
        return self._nearest(xy_a, far if xy_b is None else second.bearings(xy_b))[1]

    def parallax(self, xy_a: Floats, xy_b: Floats) -> Floats:
        first, second = self.cameras
        far = first.bearings(xy_a) @ first.pose_of(second)[0].T
        return np.asarray(np.linalg.norm(second.bearings(xy_b) - far, axis=1) * second.focal_length)

    def in_working(self, a: Photo, b: Photo) -> Self:
        cameras = self.cameras[0].reframed(a.shrinking), self.cameras[1].reframed(b.shrinking)
        return type(self)(**vars(super().in_working(a, b)), cameras=cameras)

    def swapped(self) -> Self:
        return replace(self, **vars(super().swapped()), cameras=self.cameras[::-1])

    def _nearest(self, xy_a: Floats, bearings: Floats) -> tuple[Floats, Floats]:
        """Each circle's pixel that is nearest to these bearings, and its direction there."""
        first, second = self.cameras
        rotation, baseline = first.pose_of(second)
        normal = _unit(np.cross(baseline, first.bearings(xy_a) @ rotation.T))
        foot = _unit(bearings - (bearings * normal).sum(axis=1, keepdims=True) * normal)
        here, ahead = second.pixels(foot), second.pixels(foot + STEP * np.cross(normal, foot))
        return here, _unit(ahead - here)


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths, lengths, np.nan))


def curves_between(cameras: Cameras, a: Photo, b: Photo) -> Curves:
    curves = Curves.between(cameras, a, b)
    is_wide = any(each.is_wide for each in cameras)
    return Circles(**vars(curves), cameras=cameras) if is_wide else curves
