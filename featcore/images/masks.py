"""Masks, which limit where in a photo keypoints may lie."""

import os
import re
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from featcore.base.arrays import Floats, Mask
from featcore.base.errors import InputError
from featcore.images.photo import Photo, PhotoSource, load_photo

type MaskSource = PhotoSource | None
"""A picture that is black where no keypoint may lie, or a polygon's corners as "x,y,x,y,...".

Or a folder of pictures that are named after their photos, as COLMAP has it.
"""

_POLYGON = re.compile(r"[-\d.]+([, ]+[-\d.]+)+")
_SUBPIXEL_BITS = 4


def masked(photo: Photo, source: MaskSource) -> Photo:
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):  # noqa: PTH112 (a polygon may be too long for a path)
        names = (f"{photo.name}.png", f"{Path(photo.name).stem}.png", photo.name)
        source = next((path for name in names if (path := Path(source, name)).is_file()), None)
    if source is None:
        return photo
    if isinstance(source, str) and _POLYGON.fullmatch(source.strip()):
        return replace(photo, mask=_inside(photo, _corners(source)))
    picture = load_photo(source if not isinstance(source, np.ndarray) else source != 0)
    if not np.allclose(np.divide(*picture.size), np.divide(*photo.original_size), rtol=0.01):
        raise InputError(
            "A mask must have its photo's shape, {} × {}, not {} × {}.".format(
                *photo.original_size, *picture.size
            )
        )
    if not picture.grey.any():
        raise InputError("The mask is all black, which leaves no place for keypoints.")
    # Half the brightest value suits masks of 0 and 1, and those that JPEG has blurred.
    is_open = np.uint8(255) * (picture.grey > picture.grey.max() / 2)
    return replace(photo, mask=cv2.resize(is_open, photo.size, interpolation=cv2.INTER_AREA) > 127)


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
