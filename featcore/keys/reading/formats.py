"""The file formats that a key may come in. Each is told by its first bytes."""

import io
import math
import re
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from PIL import Image

from featcore.base.arrays import Array, Floats
from featcore.base.delimited import as_text
from featcore.base.errors import InputError, refusing
from featcore.base.files import read_array
from featcore.base.limits import check_array
from featcore.images.photo import Photo
from featcore.keys.reading.matlab import read_matlab
from featcore.keys.reading.matrices import choose_matrix, read_matrix, squared
from featcore.keys.reading.saved import read_saved

MAX_TEXT_BYTES = 200_000
_PFM_HEADER = re.compile(rb"Pf\s+(\d{1,6})\s+(\d{1,6})\s+(-?)[\d.e+-]+\r?\s")
_UNKNOWN_FLOW = 1e9


@dataclass(frozen=True, eq=False)
class KeyInput:
    """What a user gave as the key for two photos: text, an array, or the JSON of a saved key."""

    a: Photo
    b: Photo
    text: str = ""
    array: Array | None = None
    is_picture: bool = False
    """Whether the array holds a picture's whole numbers."""
    name: str = ""
    """Of the array in its file, in lower case."""
    saved: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def table(self) -> tuple[str, Floats]:
        """The name and the numbers, whether they came as text or as an array."""
        if self.array is not None:
            return self.name, squared(self.array)
        return read_matrix(self.text) if self.text else ("", np.empty(0))

    def check_size(self, shape: tuple[int, ...]) -> None:
        if shape[1::-1] != self.a.original_size:
            sizes = "{} × {}, not {} × {}.".format(*self.a.original_size, *shape[1::-1])
            is_other = shape[1::-1] == self.b.original_size
            hint = " It has the other photo's size: does it lead the other way?" * is_other
            raise InputError(f"A disparity or flow map must be as large as photo A, {sizes}{hint}")


def decode_key(content: bytes, a: Photo, b: Photo) -> KeyInput:
    blank = KeyInput(a, b)
    for start, read in FORMATS.items():
        if content.startswith(start):
            return read(content, blank)
    if saved := read_saved(content):
        return replace(blank, saved=saved)
    text = as_text(content) if len(content) <= MAX_TEXT_BYTES else "\0"
    if not text.strip():
        raise InputError("It is empty.")
    if "\0" in text:
        raise InputError(
            "It is not a matrix, a list of pairs or cameras, or a disparity or flow map."
        )
    return replace(blank, text=text)


def _npy(content: bytes, blank: KeyInput) -> KeyInput:
    return replace(blank, array=read_array(content))


def _pfm(content: bytes, blank: KeyInput) -> KeyInput:
    """OpenCV's reader would multiply by the header's scale, which Middlebury does not mean."""
    if not (header := _PFM_HEADER.match(content)):
        raise InputError("The PFM file is damaged.")
    order = "<" if header[3] else ">"
    values = _floats(content[header.end() :], order, (int(header[2]), int(header[1])))
    return replace(blank, array=values[::-1])  # stored bottom row first


def _flo(content: bytes, blank: KeyInput) -> KeyInput:
    width, height = struct.unpack("<II", content[4:12].ljust(8, b"\xff"))
    flow = _floats(content[12:], "<", (height, width, 2))
    return replace(blank, array=np.where(np.abs(flow) < _UNKNOWN_FLOW, flow, np.nan))


def _floats(content: bytes, order: str, shape: tuple[int, ...]) -> Array:
    check_array(shape)
    if len(content) < 4 * math.prod(shape):
        raise InputError("It is cut short.")
    return np.frombuffer(content, f"{order}f4", math.prod(shape)).reshape(shape)


def _picture(content: bytes, blank: KeyInput) -> KeyInput:
    """Disparity in grey, or KITTI's flow in three channels of 16 bits."""
    with refusing("The picture is damaged, or far too large."):
        header = Image.open(io.BytesIO(content), formats=["PNG", "PPM"])
    blank.check_size(header.size[::-1])
    check_array((*header.size, min(len(header.getbands()), 2)))
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise InputError("The picture is damaged or cut short.")
    bands = np.atleast_3d(pixels)[..., :3]
    if (bands == bands[..., :1]).all():
        return replace(blank, array=bands[..., 0], is_picture=True)
    if bands.dtype != np.uint16 or bands[..., 0].max() > 1:
        raise InputError("It is a picture in colour, not a disparity map or KITTI's flow.")
    flow = bands[..., :0:-1] / np.float32(64) - 2**9  # OpenCV reads known, v, u
    flow[bands[..., 0] == 0] = np.nan
    return replace(blank, array=flow)


def _mat(content: bytes, blank: KeyInput) -> KeyInput:
    arrays = read_matlab(content)
    if all(name in arrays for name in ("x1", "y1", "x2", "y2")):  # MATLAB counts pixels from 1
        columns = [arrays[name].ravel() - 1.0 for name in ("x1", "y1", "x2", "y2")]
        if len({len(each) for each in columns}) > 1:
            raise InputError("x1, y1, x2 and y2 differ in length.")
        return replace(blank, array=np.column_stack(columns))
    name, values = (
        next(iter(arrays.items())) if len(arrays) == 1 else choose_matrix([*arrays.items()])
    )
    return replace(blank, array=values, name=name)


FORMATS: dict[bytes, Callable[[bytes, KeyInput], KeyInput]] = {
    b"\x93NUMPY": _npy,
    b"Pf": _pfm,
    b"PIEH": _flo,
    b"\x89PNG": _picture,
    b"P5\n": _picture,
    b"MATLAB 5.0 MAT": _mat,
    b"MATLAB 7.3 MAT": _mat,
}
