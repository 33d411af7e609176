"""The dense key for calibrated photos with a depth map."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from featcore.base.arrays import Floats, Integers, Mask
from featcore.base.errors import InputError
from featcore.base.runner import Runner
from featcore.images.coordinates import spots_across
from featcore.images.decoding import Size, fit_within
from featcore.images.photo import Photo, resizing
from featcore.keys.cameras.camera import Cameras
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.geometry.turns import shows_baseline
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.dense import GAPS, follow_another_surface
from featcore.keys.kinds.slips import Slip
from featcore.keys.reading.depth_maps import DepthMap
from featcore.matching.matches import Matches

HIDDEN = 0.9  # a point is hidden in B if B's own depth there is under this much of the point's
SPLAT_SIDE = 800


@dataclass(frozen=True, eq=False)
class DepthKey(AnswerKey):
    kind, file_name = "depth", "flow.npy"

    depth_a: DepthMap | None
    depth_b: DepthMap | None
    sizes: tuple[Size, Size]

    @classmethod
    def of(cls, cameras: Cameras, a: Photo, b: Photo, *depths: DepthMap | None) -> Self:
        if not any(depths):
            raise InputError(f"There is no depth map for {a.name}, nor for {b.name}.")
        sizes, reason = (a.original_size, b.original_size), f"Depth and calibrated cameras. {GAPS}"
        return cls(depths[0], depths[1], sizes, cameras=cameras, reason=reason)

    def locate(self, xy_a: Floats) -> Floats:
        xy_b, distance = self._seen_from_b(xy_a)
        if self.depth_b:
            xy_b[self.depth_b.distances(self._cameras[1], xy_b) < HIDDEN * distance] = np.nan
        return xy_b

    def excuses(self, matches: Matches, rows: Integers, tolerance: float) -> Mask:
        return follow_another_surface(self, matches, rows, tolerance)

    def prepared(
        self, a: Photo, b: Photo, line_only: bool = False, run: Runner | None = None
    ) -> Self:
        spots = spots_across(a.original_size, 30)
        seen = Anchors(spots, self.locate(spots), (1, 1 / b.shrinking[0, 0]))
        return replace(self, has_baseline=shows_baseline(self._cameras, seen))

    def swapped(self) -> Self:
        return self._swapped

    @cached_property
    def _swapped(self) -> Self:
        turned = replace(self, sizes=self.sizes[::-1], cameras=self._cameras[::-1])
        return replace(turned, depth_a=self.depth_b, depth_b=self.depth_a)

    def reposed(self, posed: AnswerKey) -> Self:
        return replace(self, cameras=posed.cameras)

    def conventions(self) -> Iterator[Slip[DepthKey]]:
        cause = "its depths are taken along each pixel's ray, not along the camera's axis"
        yield self._reading(cause, "Read it along the ray", 1, is_along_ray=True)

    def slips(self, seen: Anchors, a: Photo, b: Photo) -> Iterator[Slip[AnswerKey]]:
        """The depth may be in another unit than the cameras. The matches tell their own."""
        readings = [(None, self), *((each, each.mended) for each in self.conventions())]
        found = [(key._log_units(seen), first, key) for first, key in readings]
        if all(len(logs) for logs, _, _ in found):
            # Read in the right way, the matches agree best on it.
            logs, first, _ = min(found, key=lambda each: np.ptp(np.percentile(each[0], (20, 80))))
            factor = float(np.exp(np.median(logs)))
            if math.isclose(factor, rounded := float(f"{factor:.1g}"), rel_tol=0.005):
                factor = rounded
            cause = f"its depths are multiplied by {factor:.4g}"
            yield self._reading(cause, "Rescale the depth", factor, bool(first)).after(first)

    def _log_units(self, seen: Anchors) -> Floats:
        if not self.depth_a:
            return self.swapped()._log_units(seen.swapped())
        first, second = self._cameras
        rotation, baseline = first.pose_of(second)
        ray_b = second.bearings(seen.xy_b)
        turned = np.cross(ray_b, first.bearings(seen.xy_a) @ rotation.T)
        distances = -(turned * np.cross(ray_b, baseline)).sum(axis=1) / (turned**2).sum(axis=1)
        factors = distances / self.depth_a.distances(first, seen.xy_a)
        return np.asarray(np.log(factors[factors > 0]))

    def _reading(self, cause: str, action: str, unit: float, is_along_ray: bool) -> Slip[DepthKey]:
        def reread(depth: DepthMap | None) -> DepthMap | None:
            is_ray = is_along_ray or bool(depth and depth.is_along_ray)
            return depth and replace(depth, unit=depth.unit * unit, is_along_ray=is_ray)

        def again(key: DepthKey, *_: Photo) -> DepthKey:
            return replace(key, depth_a=reread(key.depth_a), depth_b=reread(key.depth_b))

        return Slip(cause, action, again(self), again)

    def write(self) -> bytes:
        """As the flow that it amounts to."""
        width, height = self.sizes[0]
        flow = np.empty((height, width, 2), np.float32)
        for y, row in enumerate(flow):
            xy = np.column_stack([np.arange(width), np.full(width, float(y))])
            row[:] = self.locate(xy) - xy
        np.save(file := io.BytesIO(), flow)
        return file.getvalue()

    @property
    def _cameras(self) -> Cameras:
        assert self.cameras
        return self.cameras

    def _seen_from_b(self, xy_a: Floats) -> tuple[Floats, Floats]:
        """Where each point lands in B, and how far it is from B's camera."""
        first, second = self._cameras
        rotation, baseline = first.pose_of(second)
        distances = (self.depth_a or self._splatted).distances(first, xy_a)
        points = (first.bearings(xy_a) * distances[:, None]) @ rotation.T + baseline
        return second.pixels(points), np.linalg.norm(points, axis=1)

    @cached_property
    def _splatted(self) -> DepthMap:
        """A's depth as far as B's tells it. Of the points on one cell, the nearest shows."""
        steps = (np.linspace(0, side - 1, min(side, SPLAT_SIDE)) for side in self.sizes[1])
        xy_b = np.stack(np.meshgrid(*steps), axis=2).reshape(-1, 2)
        xy_a, distance = self.swapped()._seen_from_b(xy_b)
        width, height = fit_within(self.sizes[0], min(max(self.sizes[1]), SPLAT_SIDE) * 3 // 4)
        values = np.full((height, width), np.nan, np.float32)
        splatted = DepthMap(values, resizing(self.sizes[0], (width, height)), is_along_ray=True)
        is_inside, row, column = splatted.cells(xy_a)
        np.fmin.at(values, (row, column), distance[is_inside].astype(np.float32))
        return splatted
