"""Masks, which limit where in a photo keypoints may lie."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from featcore.base.arrays import Array, Floats, Mask
from featcore.base.errors import InputError, refusing
from featcore.base.names import PHOTO_SUFFIXES, Folder
from featcore.images.decoding import fit_within, open_picture
from featcore.images.photo import Photo, PhotoSource

type MaskSource = PhotoSource | None
"""A picture that is black or transparent where no keypoint may lie, or a polygon, "x,y,x,y,...".

Or a folder of pictures that are named after their photos, as COLMAP has it.
"""

_POLYGON = re.compile(r"[-\d.]+([, ]+[-\d.]+)+")
_SUBPIXEL_BITS = 4
SOFT = 0.25  # of some pixels


def masked(photo: Photo, source: MaskSource) -> Photo:
    if isinstance(folder := Folder.among(source), Folder):
        source = folder.index(PHOTO_SUFFIXES).file_for(photo.path)
    if source is None:
        return photo
    if isinstance(source, str) and _POLYGON.fullmatch(source.strip()):
        return replace(photo, mask=_inside(photo, _corners(source)))
    name = f" {source}" if isinstance(source, str | Path) else ""
    with refusing(f"The mask{name} is no readable picture."):
        is_open = _open_pixels(*_split(_sampled(source, photo)))
    if not is_open.any():
        raise InputError("The mask is all black, which leaves no place for keypoints.")
    mask = cv2.resize(is_open.astype(np.uint8), photo.size, interpolation=cv2.INTER_NEAREST_EXACT)
    return replace(photo, mask=mask > 0)


def check_folder(source: MaskSource, paths: Iterable[str]) -> None:
    """A photo without a mask is matched whole, but a folder that serves none is a mistake."""
    if isinstance(folder := Folder.among(source), Folder):
        index = folder.index(PHOTO_SUFFIXES)
        if not any(map(index.file_for, paths)):
            raise InputError(f"{folder.name} holds no mask that is named after one of the photos.")


def _sampled(source: PhotoSource, photo: Photo) -> Array:
    """Its own values, never blended, on no more pixels than the working copy has."""
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            return _sampled(open_picture(file, Path(source).name), photo)
    if isinstance(source, Image.Image):
        is_turned = source.getexif().get(ExifTags.Base.Orientation) in range(5, 9)
        _check_shape(source.size[::-1] if is_turned else source.size, photo)
        small = source.resize(fit_within(source.size, max(photo.size)), Image.Resampling.NEAREST)
        small.info["exif"] = source.getexif().tobytes()
        small = ImageOps.exif_transpose(small)
        if source.format == "JPEG":  # whose black is seldom 0
            return np.asarray((grey := np.asarray(small.convert("L"))) > grey.max() / 2)
        return _as_array(small)
    array = np.atleast_3d(source.pixels if isinstance(source, Photo) else source)
    _check_shape(array.shape[1::-1], photo)
    rows, columns = (
        ((np.arange(min(count, side)) + 0.5) * side / min(count, side)).astype(int)
        for count, side in zip(photo.size[::-1], array.shape, strict=False)
    )
    return np.asarray(array[rows][:, columns])


def _check_shape(size: Sequence[int], photo: Photo) -> None:
    if not np.isclose(size[0] / size[1], np.divide(*photo.original_size), rtol=0.01):
        raise InputError(
            "A mask must have its photo's shape, {} × {}, not {} × {}.".format(
                *photo.original_size, *size
            )
        )


def _as_array(picture: Image.Image) -> Array:
    if picture.mode.startswith(("I", "F")):
        return np.asarray(picture)
    colours = np.asarray(picture.convert("RGBA"))
    is_labels = (
        picture.mode == "P"
        and not picture.has_transparency_data
        and colours[..., :3].any(axis=2).all()
    )
    return np.asarray(picture) if is_labels else colours  # a palette need not show 0 as black


def _split(array: Array) -> tuple[Array, Mask | None]:
    """Its brightest band, and where it is opaque."""
    bands = np.abs(np.nan_to_num(np.atleast_3d(array).astype(np.float32)))
    if bands.shape[2] not in (2, 4):
        return bands.max(axis=2), None
    alpha = bands[..., -1]
    return bands[..., :-1].max(axis=2), alpha > alpha.max() / 2 if np.ptp(alpha) else None


def _open_pixels(values: Array, is_opaque: Mask | None) -> Mask:
    if is_opaque is not None and not is_opaque.all():
        shown = values[is_opaque]
        if not shown.any():
            raise InputError(
                "The mask is black on a transparent ground, which could mark what to keep or what "
                "to leave out. Save it as white, where keypoints may lie, on black."
            )
        is_drawn = np.isin(shown, (0, shown.max())).mean() > 1 - SOFT  # or else a photo, cut out
        return np.asarray(is_opaque & ((values > 0) | (not is_drawn)))
    # Labels lie in even patches. Dark values that do not are a soft edge, or noise.
    is_dark = (values > 0) & (values <= values.max() / 2)
    is_even = ((values == np.roll(values, 1, 0)) & (values == np.roll(values, 1, 1)))[is_dark]
    if not is_dark.any() or is_even.mean() < 1 - SOFT:
        return np.asarray(values > values.max() / 2)
    if values.all():
        raise InputError(
            "The mask has several values and none is 0, so it is unclear which to leave out. "
            "Save it as white, where keypoints may lie, on black."
        )
    return np.asarray(values > 0)


def _corners(text: str) -> Floats:
    try:
        corners = np.array(re.split("[, ]+", text.strip()), float).reshape(-1, 2)
    except ValueError:
        corners = np.empty((0, 2))
    if len(corners) < 3:
        raise InputError("A region needs three corners or more, as x,y,x,y,x,y.")
    return corners


def _inside(photo: Photo, corners: Floats) -> Mask:
    points = np.rint(photo.to_working(corners).clip(-1e5, 1e5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    canvas = np.zeros(photo.size[::-1], np.uint8)
    return np.asarray(cv2.fillPoly(canvas, [points], 1, shift=_SUBPIXEL_BITS) > 0)
