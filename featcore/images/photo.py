"""Photos: upright 8-bit working copies, and the way between their pixels and the original's."""

import hashlib
import os
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image

from featcore.base.arrays import Array, Floats, Mask, ReadOnly
from featcore.base.errors import InputError
from featcore.base.files import FilePath
from featcore.base.forks import fork_safe
from featcore.images.bit_depth import flatten
from featcore.images.decoding import Size, decode, fit_within, from_pillow, shrink


@dataclass(frozen=True, eq=False)
class Photo(ReadOnly):
    """The working copy of a photo.

    Photos are equal when content and name are: a cache must not show one visitor another's name.
    """

    pixels: Array
    """uint8, (height, width) grey or (height, width, 3) RGB."""
    original_size: Size
    name: str = ""
    orientation: int = 1
    """The EXIF tag by which its file was turned upright."""
    mask: Mask | None = None
    """Where keypoints may lie, for each pixel of the working copy."""
    folder: str = ""

    @property
    def path(self) -> str:
        """By which lists of cameras or features know it. An upload has only its name."""
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    @cached_property
    def grey(self) -> Array:
        is_grey = self.pixels.ndim == 2
        return self.pixels if is_grey else cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)

    @property
    def rgb(self) -> Array:
        is_grey = self.pixels.ndim == 2
        return cv2.cvtColor(self.pixels, cv2.COLOR_GRAY2RGB) if is_grey else self.pixels

    @cached_property
    def digest(self) -> str:
        content = hashlib.sha256(repr((self.pixels.shape, self.original_size)).encode())
        content.update(np.ascontiguousarray(self.pixels).data)
        if self.mask is not None:
            content.update(np.packbits(self.mask).data)
        return content.hexdigest()

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        same = attrgetter("digest", "path", "orientation")
        return isinstance(other, Photo) and same(self) == same(other)

    def to_original(self, xy: Floats) -> Floats:
        return rescale(xy, self.size, self.original_size)

    def to_working(self, xy: Floats) -> Floats:
        return rescale(xy, self.original_size, self.size)

    @property
    def shrinking(self) -> Floats:
        """`to_working` as a 3×3 matrix."""
        return resizing(self.original_size, self.size)

    @property
    def stored_size(self) -> Size:
        return self.original_size[::-1] if self.orientation in range(5, 9) else self.original_size

    @property
    def to_stored(self) -> Floats:
        """From original pixels to the file's own, as a 3×3 matrix. COLMAP ignores EXIF."""
        matrix = np.eye(3)
        for axis, flipping in enumerate([(2, 3, 6, 7), (3, 4, 7, 8)]):
            if self.orientation in flipping:
                matrix[axis, [axis, 2]] = -1, self.original_size[axis] - 1
        return matrix[[1, 0, 2]] if self.orientation in range(5, 9) else matrix

    @property
    def corners(self) -> Floats:
        """The original's four corner pixels, clockwise from the top left."""
        right, bottom = self.original_size[0] - 1, self.original_size[1] - 1
        return np.array([[0.0, 0], [right, 0], [right, bottom], [0, bottom]])

    def frame_like(self, size: Size, slack: float = 0) -> Floats | None:
        """From original pixels to those of a camera or map of this size, or None for another shape.

        Shapes may differ by rounding, or by the fraction `slack`. It may be of the photo as
        its file stores it, which comes first, or of the upright one.
        """
        for frame, turn in ((self.stored_size, self.to_stored), (self.original_size, np.eye(3))):
            x, y = np.divide(frame, size)
            if abs(x / y - 1) < max(slack, 2 / min(*size, *frame)):
                return np.asarray(resizing(frame, size) @ turn)
        return None

    def contains(self, xy: Floats, margin: Floats | float = 0.0) -> Mask:
        """Which points lie at least `margin` inside the outermost pixel centres."""
        (x, y), (width, height) = xy.T, self.size
        room = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
        return np.asarray(room >= margin)

    def allows(self, xy: Floats) -> Mask:
        """Which points the mask leaves."""
        if self.mask is None:
            return np.ones(len(xy), bool)
        column, row = np.rint(xy).clip(0, np.subtract(self.size, 1)).astype(int).T
        return np.asarray(self.mask[row, column])

    def within(self, max_size: int | None) -> Photo:
        """This photo with its longer side at most `max_size`. A smaller copy has no mask."""
        size = fit_within(self.size, max_size)
        if size == self.size:
            return self
        return replace(self, pixels=shrink(self.pixels, size), mask=None)


type PhotoSource = FilePath | Array | Image.Image | Photo


def rescale(xy: Floats, old: Size, new: Size) -> Floats:
    """Where points land when a photo is resized. Pixel centres lie on integers."""
    return xy if old == new else (xy + 0.5) * np.divide(new, old) - 0.5


def resizing(old: Size, new: Size) -> Floats:
    """`rescale` as a 3×3 matrix."""
    (x, y), (sx, sy) = rescale(np.zeros(2), old, new), np.divide(new, old)
    return np.array([[sx, 0, x], [0, sy, y], [0, 0, 1]])


@fork_safe
def load_image(path: str | os.PathLike[str], max_size: int | None = None) -> Array:
    """Read a photo file as upright RGB.

    Parameters
    ----------
    path : path
        JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP, PPM or GIF.
    max_size : int, optional
        Shrink it until its longer side has at most this many pixels.

    Returns
    -------
    image : (H, W, 3) ndarray of uint8

    Examples
    --------
    >>> import featcore
    >>> from importlib.resources import files
    >>> path = files("skimage.data") / "coffee.png"
    >>> featcore.load_image(path, max_size=300).shape
    (200, 300, 3)
    """
    return load_photo(path, max_size).rgb.copy()


@fork_safe
def load_photo(source: PhotoSource, max_size: int | None = None) -> Photo:
    """Make the working copy of a photo, to match it many times or to warp it.

    Parameters
    ----------
    source : path, PIL image, Photo, or ndarray of shape (H, W), (H, W, 3) or (H, W, 4)
        Colours are in RGB order.
    max_size : int, optional
        The most pixels on the working copy's longer side.

    Returns
    -------
    photo : Photo
        Upright 8-bit ``pixels``, their ``size`` and the ``original_size``, as (width, height).

    Examples
    --------
    >>> import featcore
    >>> from skimage import data
    >>> photo = featcore.load_photo(data.coffee(), max_size=300)
    >>> photo.size, photo.original_size
    ((300, 200), (600, 400))
    """
    if isinstance(source, Photo):
        return source.within(max_size)
    if isinstance(source, Image.Image):
        path = os.fsdecode(getattr(source, "filename", ""))
        if path and getattr(source, "tile", None) and not source.tell():  # not loaded or changed
            return load_photo(path, max_size)
        pixels, size, orientation = from_pillow(source, max_size)
        return Photo(pixels, size, Path(path).name, orientation)
    if not isinstance(source, str | os.PathLike):
        return _from_array(np.asarray(source)).within(max_size)
    try:
        with Path(source).open("rb") as file:
            photo = read_photo(file, Path(source).name, max_size)
    except OSError as error:
        raise InputError(f"Cannot read the photo {source}: {error.strerror}.") from error
    return replace(photo, folder=os.path.abspath(Path(source).parent))  # noqa: PTH100 (links keep their names)


def read_photo(file: BinaryIO, name: str, max_size: int | None = None) -> Photo:
    pixels, size, orientation = decode(file, name, max_size)
    return Photo(pixels, size, name, orientation)


def _from_array(array: Array) -> Photo:
    has_photo_shape = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)
    if not has_photo_shape or array.size == 0 or array.dtype.kind not in "buif":
        raise InputError(
            "A photo must be numbers of shape (height, width) or (height, width, 3 or 4), "
            f"not {array.dtype} of shape {array.shape}."
        )
    return Photo(flatten(array), (array.shape[1], array.shape[0]))
