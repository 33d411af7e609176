"""A photo's depth map, and the files that hold one."""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image

from featcore.base.archives import unpack
from featcore.base.arrays import Array, Floats, Integers, Mask, ReadOnly
from featcore.base.errors import InputError, prefaced, refusing
from featcore.base.files import File, Upload
from featcore.base.hdf5 import HDF5_SUFFIXES, Hdf5
from featcore.base.limits import check_array
from featcore.images.coordinates import project
from featcore.images.photo import Photo
from featcore.keys.cameras.camera import Camera
from featcore.keys.reading.formats import decode_key

# COLMAP's geometric map is preferred to its photometric one, and sorts first.
DEPTH_SUFFIXES = (".bin", *HDF5_SUFFIXES, ".npy", ".npz", ".pfm", ".mat", ".png", ".pgm")
_COLMAP_HEADER = re.compile(rb"(\d{1,5})&(\d{1,5})&1&")


@dataclass(frozen=True, eq=False)
class DepthMap(ReadOnly):
    values: Array
    """As its file has them. Only those that are finite and above 0 are known."""
    from_photo: Floats
    """From original pixels to the map's, as a 3×3 matrix."""
    unit: float = 1.0
    """In that of the cameras' translation."""
    is_along_ray: bool = False
    """Otherwise it is along the camera's axis."""

    def cells(self, xy: Floats) -> tuple[Mask, Integers, Integers]:
        """Which points fall on the map, and their rows and columns."""
        cell = np.rint(project(self.from_photo, xy))
        is_inside = ((cell >= 0) & (cell < self.values.shape[::-1])).all(axis=1)
        column, row = cell[is_inside].astype(int).T
        return np.asarray(is_inside), row, column

    def distances(self, camera: Camera, xy: Floats) -> Floats:
        """From the camera to what these pixels show, or NaN."""
        is_inside, row, column = self.cells(xy)
        depth = np.full(len(xy), np.nan)
        depth[is_inside] = self.values[row, column]
        depth *= self.unit / (1 if self.is_along_ray else camera.bearings(xy)[:, 2])
        return np.where(np.isfinite(depth) & (depth > 0), depth, np.nan)


def read_depth(file: File, photo: Photo) -> DepthMap:
    """Of any resolution. Whole numbers are millimetres, as depth cameras save them."""
    with prefaced(f"Cannot use {file.name}."):
        values = _numbers(file, photo)
    if values is None or values.ndim != 2 or values.dtype.itemsize == 1 or not values.size:
        raise InputError("A depth map is .npy, PFM, .h5, COLMAP's .bin, or a PNG of 16 bits.")
    size = values.shape[1], values.shape[0]
    if (to_map := photo.frame_like(size, slack=0.01)) is not None:  # networks round their sizes
        return DepthMap(values, to_map, 1 if values.dtype.kind == "f" else 0.001)
    raise InputError(
        "The depth map is {} × {}, which is not the shape of {}, {} × {}.".format(
            *size, photo.name, *photo.original_size
        )
    )


def _numbers(file: File, photo: Photo) -> Array | None:
    held = unpack(file)
    if not isinstance(held, Upload):
        arrays = held.groups.get("") if isinstance(held, Hdf5) else held
        if not isinstance(arrays, Mapping):
            return None
        return arrays[next(iter(arrays))] if len(arrays) == 1 else arrays.get("depth")
    with refusing("The depth map is damaged, or far too large."):
        if header := _COLMAP_HEADER.match(held.content):
            values = np.frombuffer(held.content, "<f4", offset=header.end())
            return values.reshape(int(header[2]), int(header[1]))
        if held.content.startswith(b"\x89PNG"):
            with Image.open(io.BytesIO(held.content), formats=["PNG"]) as picture:
                check_array(picture.size)
                return np.asarray(picture)
    return decode_key(held.content, photo, photo).array
