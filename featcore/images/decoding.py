"""From the bytes of an image file to upright 8-bit pixels, no larger than asked for."""

import os
import threading
from contextlib import nullcontext
from typing import BinaryIO

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageFile, ImageOps, TiffImagePlugin, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from featcore.base.arrays import Array
from featcore.base.errors import InputError, refusing
from featcore.base.limits import MAX_BYTES, MAX_MEGABYTES
from featcore.base.runner import one_at_a_time
from featcore.images.bit_depth import flatten
from featcore.images.tiff import RAW, RAW_SUFFIXES, read_tiff, tiff_bytes

type Size = tuple[int, int]
"""(width, height)"""
type Decoded = tuple[Array, Size, int]
"""The working copy's pixels, the size of the upright original, and the file's EXIF orientation."""

MAX_JPEG_MEGAPIXELS = 250  # JPEG decodes at reduced size; the other formats need all their pixels
MAX_MEGAPIXELS = 70
FORMATS = ("PNG", "WEBP", "AVIF", "TIFF", "BMP", "PPM", "GIF")  # and JPEG and HEIF: see _open
# The peak for each pixel, as `benchmarks/decoding.py` measures it.
BYTES = {"PNG": 8, "BMP": 8, "PPM": 8, "GIF": 8, "WEBP": 13, "AVIF": 12, "HEIF": 10}
DEEP_BYTES = 21
LARGE_BYTES = 300 * 10**6
BAND = 2**20  # pixels that are converted at once

_pixel_limit_lock = threading.Lock()


def decode(file: BinaryIO, name: str, max_size: int | None) -> Decoded:
    length = file.seek(0, os.SEEK_END)
    if length > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_MEGABYTES} MB.")
    if not length or name.lower().endswith(RAW_SUFFIXES):
        raise InputError(f"{name} {RAW if length else 'is empty.'}")
    is_large = decoding_bytes(file, name, max_size) > LARGE_BYTES
    with one_at_a_time() if is_large else nullcontext():
        return _decode(file, name, max_size)


def decoding_bytes(file: BinaryIO, name: str, max_size: int | None) -> int:
    """The memory that `decode` will take, from the header. 0 for a file that it will refuse."""
    try:
        if _start(file)[:4] in TiffImagePlugin.PREFIXES:
            return tiff_bytes(file)
        with _open(file) as image:
            _check_size(image.size, image.format, name)
            pixels = image.width * image.height
            if not isinstance(image, JpegImageFile):
                return pixels * (
                    DEEP_BYTES if _has_deep_colour(image) else BYTES[str(image.format)]
                )
            image.draft(None, fit_within(image.size, max_size))
            # All of a progressive file's coefficients are held at once, however small the copy.
            blocks = [across * down for _, across, down, _ in image.layer]
            coefficients = 2 * sum(blocks) / max(blocks) * bool(image.info.get("progressive"))
            return int(pixels * coefficients + image.width * image.height * BYTES["PNG"])
    except Exception:  # `decode` names the cause
        return 0
    finally:
        file.seek(0)


def _decode(file: BinaryIO, name: str, max_size: int | None) -> Decoded:
    try:
        if _start(file)[:4] in TiffImagePlugin.PREFIXES:
            if tiff := read_tiff(file, name, lambda size: _check_size(size, "TIFF", name)):
                return _upright_copy(*tiff, max_size)
            file.seek(0)
        with _open(file) as image:
            _check_size(image.size, image.format, name)
            return _working_copy(image, file, max_size)
    except InputError, MemoryError:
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


def open_picture(file: BinaryIO, name: str) -> Image.Image:
    """Within the limits for a photo, but with its own values, palette and alpha."""
    _check_size((image := _open(file)).size, "a mask", name)
    return image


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


def from_pillow(image: Image.Image, max_size: int | None) -> Decoded:
    """As `decode`, for an image that is already open."""
    with refusing("The image is closed, damaged or cut short.", (OSError, ValueError)):
        pixels = _pixels(image)
    return _upright_copy(pixels, _orientation(image), max_size)


def _start(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(12)
    file.seek(0)
    return start


def _open(file: BinaryIO) -> ImageFile.ImageFile:
    """Without registering HEIF with Pillow, which a caller shares."""
    start = _start(file)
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


def _working_copy(image: ImageFile.ImageFile, file: BinaryIO, max_size: int | None) -> Decoded:
    original = image.size
    size = fit_within(original, max_size)
    reduced = image.draft(None, size)
    pixels = flatten(_deep_pixels(file)) if _has_deep_colour(image) else _flat_pixels(image)
    pixels = shrink(pixels, size, reduced[1][2:] if reduced else None)
    return _turned(pixels, original, _orientation(image))


def _upright_copy(pixels: Array, orientation: int, max_size: int | None) -> Decoded:
    original = pixels.shape[1], pixels.shape[0]
    return _turned(shrink(flatten(pixels), fit_within(original, max_size)), original, orientation)


def _orientation(image: Image.Image) -> int:
    """Pillow turns a TIFF itself, as it loads it."""
    tag = image.getexif().get(ExifTags.Base.Orientation)
    return tag if isinstance(tag, int) and image.format != "TIFF" else 1


def _turned(pixels: Array, original: Size, orientation: int) -> Decoded:
    """The working copy is quicker to turn than the original."""
    if orientation in range(2, 9):
        small = Image.fromarray(pixels)
        small.getexif()[ExifTags.Base.Orientation] = orientation
        pixels = np.asarray(ImageOps.exif_transpose(small))
    size = original[::-1] if orientation in range(5, 9) else original
    return np.ascontiguousarray(pixels), size, orientation


def _pixels(image: Image.Image) -> Array:
    if image.mode.startswith(("I", "F")):  # converting would clip these at 255
        return np.asarray(image)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _flat_pixels(image: Image.Image) -> Array:
    """Band by band, or each conversion would hold another copy of the whole."""
    if image.mode.startswith(("I", "F")):  # their range is that of the whole
        return flatten(_pixels(image))
    image.load()
    (width, height), whole = image.size, None
    for top in range(0, height, rows := max(BAND // width, 1)):
        band = flatten(_pixels(image.crop((0, top, width, min(top + rows, height)))))
        whole = np.empty((height, *band.shape[1:]), np.uint8) if whole is None else whole
        whole[top : top + rows] = band
    return np.asarray(whole)


def _has_deep_colour(image: ImageFile.ImageFile) -> bool:
    """Whether Pillow would keep only the top 8 bits of each colour."""
    if image.mode not in ("RGB", "RGBA") or not image.tile:
        return False
    layout = image.tile[0].args
    if image.format == "PPM":
        return isinstance(layout, tuple) and layout[-1] > 255
    return image.format == "PNG" and ";16" in str(layout)


def _deep_pixels(file: BinaryIO) -> Array:
    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise OSError("OpenCV cannot decode it")
    code = cv2.COLOR_BGRA2RGBA if pixels.shape[2:] == (4,) else cv2.COLOR_BGR2RGB
    return cv2.cvtColor(pixels, code, pixels) if pixels.ndim == 3 else pixels
