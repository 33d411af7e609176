"""From the bytes of an image file to upright 8-bit pixels, no larger than asked for."""

import os
import threading
from typing import BinaryIO

import cv2
import numpy as np
import pillow_heif
from PIL import (
    ExifTags,
    Image,
    ImageFile,
    ImageOps,
    TiffImagePlugin,
    UnidentifiedImageError,
)

from featcore.base.arrays import Array
from featcore.base.errors import InputError
from featcore.base.files import MAX_MEGABYTES

Size = tuple[int, int]
"""(width, height)"""

MAX_JPEG_MEGAPIXELS = 250  # JPEG decodes at reduced size; the other formats need all their pixels
MAX_MEGAPIXELS = 70
MAX_DECODED_MEGABYTES = 320  # of a TIFF, whose pixels may take 32 bytes each
FORMATS = ("PNG", "WEBP", "AVIF", "TIFF", "BMP", "PPM", "GIF")  # and JPEG and HEIF: see _open

_pixel_limit_lock = threading.Lock()


def decode(file: BinaryIO, name: str, max_size: int | None) -> tuple[Array, Size]:
    """The working copy's pixels, and the size of the upright original."""
    if file.seek(0, os.SEEK_END) > MAX_MEGABYTES * 10**6:
        raise InputError(f"{name} is larger than the limit of {MAX_MEGABYTES} MB.")
    file.seek(0)
    try:
        if _is_float_tiff(file, name):
            pixels = flatten(_deep_pixels(file))
            size = pixels.shape[1], pixels.shape[0]
            return shrink(pixels, fit_within(size, max_size)), size
        with _open(file) as image:
            _check_size(image.size, image.format, name)
            return _working_copy(image, file, max_size)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(
            f"{name} is over the limit: {MAX_JPEG_MEGAPIXELS} megapixels for JPEG, "
            f"{MAX_MEGAPIXELS} for other formats."
        ) from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{name} is not a readable photo: use JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or PPM."
        ) from error
    except Exception as error:  # the decoders share no exception type for a damaged file
        raise InputError(f"{name} is damaged or cut short, and cannot be decoded.") from error


def fit_within(size: Size, max_size: int | None) -> Size:
    if max_size is None or max(size) <= max_size:
        return size
    width, height = (max(round(side * max_size / max(size)), 1) for side in size)
    return width, height


def shrink(pixels: Array, size: Size, extent: tuple[float, float] | None = None) -> Array:
    """Average down to `size`. `extent` is the part to use, where the last pixels are padding."""
    if pixels.shape[1::-1] == size:
        return pixels
    fx, fy = np.divide(size, extent or pixels.shape[1::-1])
    smaller = cv2.resize(pixels, None, fx=fx, fy=fy, interpolation=cv2.INTER_AREA)
    return smaller[: size[1], : size[0]]


def flatten(pixels: Array) -> Array:
    """Any depth and one to four channels, as 8-bit grey or RGB on a white ground."""
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] in (2, 4):
        alpha = pixels[..., -1]
        if alpha.dtype != np.uint8:
            alpha = cv2.convertScaleAbs(
                np.nan_to_num(alpha.astype(np.float32)), alpha=255 / _white(alpha)
            )
        colours = np.moveaxis(_to_8_bits(pixels[..., :-1]), 2, 0)
        pixels = np.dstack(
            [~np.asarray(cv2.multiply(~each, alpha, scale=1 / 255), np.uint8) for each in colours]
        )
    pixels = _to_8_bits(pixels)
    return np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def _white(pixels: Array) -> float:
    """The value that stands for white. Arrays hold 0..1, 0..255 or 0..65535 in any type."""
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        return float(np.iinfo(pixels.dtype).max)
    highest = float(pixels.max())
    return next((white for white in (1.0, 255.0, 65535.0) if highest <= white), highest)


def _to_8_bits(pixels: Array) -> Array:
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype == np.uint16 and pixels.size > 2**17:  # a table spares the float copy
        table = _to_8_bits(np.arange(2**16, dtype=np.uint16).clip(pixels.min(), pixels.max()))
        return np.asarray(table[pixels])
    values = pixels.astype(np.float32)
    known = np.isfinite(values)
    if not known.all():
        values[~known] = values[known].min() if known.any() else 0
    low, high = float(values.min()), float(values.max())
    black, white = 0.0, _white(pixels if pixels.dtype.kind == "u" else values)
    # Twelve bits stored in sixteen would otherwise come out almost black.
    if low < high and (low < 0 or high - low < white / 2):
        black, white = low, high
    values -= black
    values *= 255 / (white - black)
    return np.asarray(np.rint(values, out=values).clip(0, 255), np.uint8)


def _open(file: BinaryIO) -> ImageFile.ImageFile:
    """Without registering HEIF with Pillow, which a caller shares."""
    start = file.read(12)
    file.seek(0)
    if start.startswith(b"\xff\xd8\xff"):
        return _open_jpeg(file)
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if not pillow_heif.is_supported(start):
            raise
    file.seek(0)
    return pillow_heif.HeifImageFile(file)


def _open_jpeg(file: BinaryIO) -> ImageFile.ImageFile:
    """Pillow would refuse a 200-megapixel phone photo, so its limit is ours for the header."""
    with _pixel_limit_lock:
        before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_JPEG_MEGAPIXELS * 10**6
        try:
            return Image.open(file, formats=["JPEG"])
        finally:
            Image.MAX_IMAGE_PIXELS = before


def _check_size(size: Size, file_format: str | None, name: str) -> None:
    limit = MAX_JPEG_MEGAPIXELS if file_format in ("JPEG", "MPO") else MAX_MEGAPIXELS
    if size[0] * size[1] > limit * 10**6:
        raise InputError(
            f"{name} is {size[0]} × {size[1]} pixels; "
            f"the limit for {file_format} is {limit} megapixels."
        )


def _is_float_tiff(file: BinaryIO, name: str) -> bool:
    """Pillow opens few of these, so their header is read and checked here."""
    is_tiff = file.read(4) in TiffImagePlugin.PREFIXES
    file.seek(0)
    if not is_tiff:
        return False
    import tifffile

    with tifffile.TiffFile(file, name="photo") as tiff:
        page = tiff.pages.first
    file.seek(0)
    _check_size((page.imagewidth, page.imagelength), "TIFF", name)
    is_float = page.sampleformat == tifffile.SAMPLEFORMAT.IEEEFP
    if page.nbytes > MAX_DECODED_MEGABYTES * 10**6:
        raise InputError(f"Decoded, {name} is larger than {MAX_DECODED_MEGABYTES} MB.")
    is_planar = page.samplesperpixel > 1 and page.planarconfig == tifffile.PLANARCONFIG.SEPARATE
    if (is_planar and page.bitspersample != 8) or (is_float and page.bitspersample == 16):
        raise InputError(
            f"{name} has separate colour planes or half floats. Save it as an ordinary TIFF or as "
            "PNG."
        )
    return bool(is_float)


def _working_copy(
    image: ImageFile.ImageFile, file: BinaryIO, max_size: int | None
) -> tuple[Array, Size]:
    original = image.size
    size = fit_within(original, max_size)
    reduced = image.draft(None, size)
    pixels = _deep_pixels(file) if _has_deep_colour(image) else _pixels(image)
    pixels = shrink(flatten(pixels), size, reduced[1][2:] if reduced else None)
    # Both TIFF decoders turn the pixels themselves.
    orientation = None if image.format == "TIFF" else image.getexif().get(ExifTags.Base.Orientation)
    if orientation in range(2, 9):  # the working copy is quicker to turn than the original
        small = Image.fromarray(pixels)
        small.getexif()[ExifTags.Base.Orientation] = orientation
        pixels = np.asarray(ImageOps.exif_transpose(small))
        original = original[::-1] if orientation in range(5, 9) else original
    return np.ascontiguousarray(pixels), original


def _pixels(image: Image.Image) -> Array:
    if image.mode.startswith(("I", "F")):  # converting would clip these at 255
        return np.asarray(image)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _has_deep_colour(image: ImageFile.ImageFile) -> bool:
    """Whether Pillow would keep only the top 8 bits of each colour."""
    if image.mode not in ("RGB", "RGBA") or not image.tile:
        return False
    layout = image.tile[0].args
    if image.format == "PPM":
        return isinstance(layout, tuple) and layout[-1] > 255
    return image.format in ("PNG", "TIFF") and ";16" in str(layout)


def _deep_pixels(file: BinaryIO) -> Array:
    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise OSError("OpenCV cannot decode it")
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]] if pixels.ndim == 3 else pixels  # from BGR
