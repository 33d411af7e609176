"""The dense key for calibrated photos with a depth map."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from PIL import Image

from featcore.base.archives import HDF5, Hdf5
from featcore.base.arrays import Array, Floats, Integers, Mask, ReadOnly
from featcore.base.errors import InputError, refusing
from featcore.images.coordinates import project
from featcore.images.decoding import Size, fit_within
from featcore.images.photo import Photo, resizing
from featcore.keys.cameras.camera import Camera, Cameras
from featcore.keys.geometry.anchors import Anchors
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.dense import GAPS, follow_another_surface
from featcore.keys.kinds.slips import Slip
from featcore.keys.reading.formats import decode_key
from featcore.matching.matches import Matches

HIDDEN = 0.9  # a point is hidden in B if B's own depth there is under this much of the point's
MAX_PIXELS = 25_000_000
SPLAT_SIDE = 800
_COLMAP_HEADER = re.compile(rb"(\d{1,5})&(\d{1,5})&1&")


@dataclass(frozen=True, eq=False)
class DepthMap(ReadOnly):
    values: Floats
    """Along the camera's axis, in the unit of its translation. NaN is unknown."""
    from_photo: Floats
    """From original pixels to the map's, as a 3×3 matrix."""

    def cells(self, xy: Floats) -> tuple[Mask, Integers, Integers]:
        """Which points fall on the map, and their rows and columns."""
        cell = np.rint(project(self.from_photo, xy))
        is_inside = ((cell >= 0) & (cell < self.values.shape[::-1])).all(axis=1)
        column, row = cell[is_inside].astype(int).T
        return np.asarray(is_inside), row, column

    def at(self, xy: Floats) -> Floats:
        is_inside, row, column = self.cells(xy)
        depth = np.full(len(xy), np.nan)
        depth[is_inside] = self.values[row, column]
        return depth

    def scaled(self, factor: float) -> Self:
        return replace(self, values=self.values * factor)


@dataclass(frozen=True, eq=False)
class DepthKey(AnswerKey):
    kind, file_name = "depth", "flow.npy"

    depth_a: DepthMap
    depth_b: DepthMap | None
    sizes: tuple[Size, Size]

    @classmethod
    def of(cls, cameras: Cameras, a: Photo, b: Photo, depths: list[DepthMap | None]) -> Self:
        if not (depths[0] or depths[1]):
            raise InputError(f"There is no depth map for {a.name}, nor for {b.name}.")
        if not depths[0]:
            return cls.of(cameras[::-1], b, a, depths[::-1]).swapped()
        sizes, reason = (a.original_size, b.original_size), f"Depth and calibrated cameras. {GAPS}"
        return cls(depths[0], depths[1], sizes, cameras=cameras, reason=reason)

    def locate(self, xy_a: Floats) -> Floats:
        xy_b, depth = self._seen_from_b(xy_a)
        is_hidden = self.depth_b.at(xy_b) < HIDDEN * depth if self.depth_b else np.isnan(depth)
        return np.where(is_hidden[:, None], np.nan, xy_b)

    def excuses(self, matches: Matches, rows: Integers, tolerance: float) -> Mask:
        return follow_another_surface(self, matches, rows, tolerance)

    def swapped(self) -> Self:
        depth_b, cameras = self.depth_b or self._splatted, self._cameras[::-1]
        return replace(
            self, depth_a=depth_b, depth_b=self.depth_a, sizes=self.sizes[::-1], cameras=cameras
        )

    def slips(self, seen: Anchors, a: Photo, b: Photo) -> Iterator[Slip[AnswerKey]]:
        """The depth may be in another unit than the cameras. The matches tell their own."""
        (first, second), depth = self._cameras, self.depth_a.at(seen.xy_a)
        rotation, baseline = first.pose_of(second)
        ray_b = _lifted(second, seen.xy_b)
        turned = np.cross(ray_b, _lifted(first, seen.xy_a) @ rotation.T)
        moved = np.cross(ray_b, baseline)
        factors = -(turned * moved).sum(axis=1) / (turned**2).sum(axis=1) / depth
        if (known := factors[factors > 0]).size:
            factor = float(np.median(known))
            depth_b = self.depth_b and self.depth_b.scaled(factor)
            mended = replace(self, depth_a=self.depth_a.scaled(factor), depth_b=depth_b)
            yield Slip(f"its depths are multiplied by {factor:.4g}", "Rescale the depth", mended)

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
        """Where each point lands in B, and its depth there."""
        first, second = self._cameras
        rotation, baseline = first.pose_of(second)
        points = (_lifted(first, xy_a) * self.depth_a.at(xy_a)[:, None]) @ rotation.T + baseline
        depth = np.where(points[:, 2] > 0, points[:, 2], np.nan)
        return second.pixels(points[:, :2] / depth[:, None]), depth

    @cached_property
    def _splatted(self) -> DepthMap:
        """B's depth as far as A's tells it. Of the points on one cell, the nearest shows."""
        steps = (np.linspace(0, side - 1, min(side, SPLAT_SIDE)) for side in self.sizes[0])
        xy_b, depth = self._seen_from_b(np.stack(np.meshgrid(*steps), axis=2).reshape(-1, 2))
        width, height = fit_within(self.sizes[1], min(max(self.sizes[0]), SPLAT_SIDE) * 3 // 4)
        values = np.full((height, width), np.nan, np.float32)
        splatted = DepthMap(values, resizing(self.sizes[1], (width, height)))
        is_inside, row, column = splatted.cells(xy_b)
        np.fmin.at(values, (row, column), depth[is_inside].astype(np.float32))
        return splatted


def read_depth(content: bytes, photo: Photo) -> DepthMap:
    """Of any resolution. Whole numbers are millimetres, as depth cameras save them."""
    values = _numbers(content, photo)
    if values is None or values.ndim != 2 or values.dtype == np.uint8 or not values.size:
        raise InputError("A depth map is .npy, PFM, .h5, COLMAP's .bin, or a PNG of 16 bits.")
    size = values.shape[1], values.shape[0]
    if (to_map := photo.frame_like(size, slack=0.01)) is not None:  # networks round their sizes
        depth = values.astype(np.float32) / (1 if values.dtype.kind == "f" else 1000)
        return DepthMap(np.where(np.isfinite(depth) & (depth > 0), depth, np.nan), to_map)
    raise InputError(
        "The depth map is {} × {}, which is not the shape of {}, {} × {}.".format(
            *size, photo.name, *photo.original_size
        )
    )


def _numbers(content: bytes, photo: Photo) -> Array | None:
    with refusing("The depth map is damaged, or far too large."):
        if header := _COLMAP_HEADER.match(content):
            values = np.frombuffer(content[header.end() :], "<f4")
            return values.reshape(int(header[2]), int(header[1]))
        if content.startswith(b"\x89PNG"):
            with Image.open(io.BytesIO(content), formats=["PNG"]) as picture:
                return np.asarray(picture) if picture.width * picture.height <= MAX_PIXELS else None
    if content.startswith(HDF5):
        return Hdf5(content).arrays().get("depth")
    return decode_key(content, photo, photo).array


def _lifted(camera: Camera, xy: Floats) -> Floats:
    return np.column_stack([camera.rays(xy), np.ones(len(xy))])
