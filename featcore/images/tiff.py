"""TIFFs that Pillow would misread: deep, planar, inverted, or with bands that are no colours."""

from collections.abc import Callable
from typing import BinaryIO

import numpy as np

from featcore.base.arrays import Array
from featcore.base.errors import InputError

MAX_DECODED_MEGABYTES = 320  # a pixel may take 32 bytes
RAW = "is a camera RAW file. Develop it, and export it as JPEG or TIFF."
RAW_SUFFIXES = (".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw")
_DNG_VERSION, _ORIENTATION = 50706, 274


def read_tiff(
    file: BinaryIO, name: str, check_size: Callable[[tuple[int, int]], None]
) -> tuple[Array, int] | None:
    """The pixels as stored, and their EXIF orientation. None leaves the file to Pillow."""
    import tifffile  # slow to import

    kinds, file_start = tifffile.PHOTOMETRIC, file.read(10)
    file.seek(0)
    with tifffile.TiffFile(file, name="photo") as tiff:
        page = tiff.pages.first
        is_thumbnail = page.is_reduced and page.subifds
        is_mosaic = page.photometric in (kinds.CFA, kinds.LINEAR_RAW) or _DNG_VERSION in page.tags
        if is_thumbnail or is_mosaic or file_start[8:] == b"CR":
            raise InputError(f"{name} {RAW}")
        check_size((page.imagewidth, page.imagelength))
        if page.nbytes > MAX_DECODED_MEGABYTES * 10**6:
            raise InputError(f"Decoded, {name} is larger than {MAX_DECODED_MEGABYTES} MB.")
        is_plain = page.photometric in (kinds.MINISWHITE, kinds.MINISBLACK, kinds.RGB)
        if not is_plain or page.bitspersample < 8:
            return None
        bands = page.asarray(squeeze=False)[:, 0]  # planes, rows, columns, samples
    bands = np.moveaxis(bands, 0, -1).reshape(*bands.shape[1:3], -1)
    alphas = tifffile.EXTRASAMPLE.ASSOCALPHA, tifffile.EXTRASAMPLE.UNASSALPHA
    has_alpha = bool(page.extrasamples) and page.extrasamples[-1] in alphas
    pixels = bands[..., : 3 if bands.shape[2] - has_alpha >= 3 else 1]
    if page.photometric == kinds.MINISWHITE:
        pixels = -pixels if pixels.dtype.kind == "f" else ~pixels
    pixels = np.dstack([pixels, bands[..., -1]]) if has_alpha else pixels
    return pixels, int(page.tags.valueof(_ORIENTATION, 1))


def tiff_bytes(file: BinaryIO) -> int:
    """The memory that decoding will take, by either reader."""
    import tifffile

    with tifffile.TiffFile(file, name="photo") as tiff:
        page = tiff.pages.first
        return int(max(3.5 * page.nbytes, 8 * page.imagewidth * page.imagelength))
