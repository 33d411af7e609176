"""The cameras of a COLMAP model, in text or binary. Its 3-D points are not read."""

import io
import json
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import Any, BinaryIO

import numpy as np

from featcore.base.errors import InputError, refusing
from featcore.base.files import File
from featcore.keys.cameras.camera import Camera, pinhole, rotation_of
from featcore.keys.cameras.lenses import FAMILIES

FILE_NAME = re.compile(r"(cameras|images|points3D|frames|rigs)\.(txt|bin)", re.IGNORECASE)
OTHER_FILE = re.compile(r"(points3D|frames|rigs)\.(txt|bin)|project\.ini", re.IGNORECASE)
PLACES = (".", "0", "sparse/0", "sparse", "colmap", "colmap/0", "colmap/sparse/0", "colmap/sparse")

# In the order of COLMAP's numbers for them: the family of lens, how many values are its focal
# lengths, and how many its distortion. The principal point stands between those.
MODELS = {
    "SIMPLE_PINHOLE": ("pinhole", 1, 0),
    "PINHOLE": ("pinhole", 2, 0),
    "SIMPLE_RADIAL": ("pinhole", 1, 1),
    "RADIAL": ("pinhole", 1, 2),
    "OPENCV": ("pinhole", 2, 4),
    "OPENCV_FISHEYE": ("fisheye", 2, 4),
    "FULL_OPENCV": ("pinhole", 2, 8),
    "FOV": ("field of view", 2, 1),
    "SIMPLE_RADIAL_FISHEYE": ("fisheye", 1, 1),
    "RADIAL_FISHEYE": ("fisheye", 1, 2),
    "THIN_PRISM_FISHEYE": ("prism", 2, 8),
    "RAD_TAN_THIN_PRISM_FISHEYE": ("radial prism", 2, 12),
    "SIMPLE_DIVISION": ("division", 1, 1),
    "DIVISION": ("division", 2, 1),
    "SIMPLE_FISHEYE": ("fisheye", 1, 0),
    "FISHEYE": ("fisheye", 2, 0),
    "EUCM": ("unified", 2, 2),
    "EQUIRECTANGULAR": ("panorama", 0, 0),
}
MAX_IMAGES = 100_000
MAX_LINE = 2000  # characters, but for a line of keypoints, which is passed over
_POINT_BYTES = 24
_DAMAGE = ValueError, LookupError, OverflowError, struct.error

type _Image = tuple[str, int, Sequence[float]]
"""Its name, its camera's id, and its quaternion and translation."""


def model_among(files: Iterable[File]) -> list[File]:
    """Its cameras and its images, in binary if there is a choice. Empty unless both are there."""
    by_name = {each.name.lower(): each for each in files}
    forms = (
        (f"cameras.{one}", f"images.{other}") for one, other in product(("bin", "txt"), repeat=2)
    )
    return next(([by_name[n] for n in names] for names in forms if set(names) <= set(by_name)), [])


def read_model(cameras: File, images: File) -> dict[str, Camera]:
    """By the photo's name. Each has its `size`, and so needs `for_photo`."""
    with (
        refusing("The COLMAP model is damaged or cut short.", _DAMAGE),
        refusing("The COLMAP model cannot be read.", OSError),
        cameras.open("rb") as first,
        images.open("rb") as second,
    ):
        lenses = dict(_some(_binary_cameras(first) if _is_binary(first) else _text_cameras(first)))
        poses = _some(_binary_images(second) if _is_binary(second) else _text_images(second))
        return {
            name: lenses[camera].posed(np.column_stack([rotation_of(pose[:4]), pose[4:]]))
            for name, camera, pose in poses
        }


def colmap_camera(model: str, width: int, height: int, values: Sequence[float]) -> Camera:
    lens, focals, terms = _model(model)
    if min(width, height) < 1 or len(values) != focals + 2 + terms:
        raise ValueError("no size, or other values")
    if focals:
        fx, fy, cx, cy = values[0], *values[focals - 1 : focals + 2]
    else:  # a panorama's values are its size
        fx, fy, cx, cy = np.resize(values, 4) / (2 * np.pi, np.pi, 2, 2)
    count = next(each for each in FAMILIES[lens].counts if each >= terms)
    distortion = (*values[focals + 2 :], *[0.0] * (count - terms))
    intrinsics = pinhole(fx, fy, cx - 0.5, cy - 0.5)  # COLMAP puts pixel centres on halves
    return Camera(intrinsics, distortion=distortion, lens=lens, size=(width, height))


def _model(name: str) -> tuple[str, int, int]:
    if name not in MODELS:
        raise InputError(
            f"The camera model {name[:30]} is not one of COLMAP's {len(MODELS)}. "
            "Its image_undistorter gives photos with a PINHOLE one."
        )
    return MODELS[name]


def _some[Entry](entries: Iterator[Entry]) -> Iterator[Entry]:
    yield from islice(entries, MAX_IMAGES)
    if next(entries, None):
        raise InputError(f"A COLMAP model may have up to {MAX_IMAGES:,} photos.")


def _is_binary(file: BinaryIO) -> bool:
    """It starts with a count in 64 bits."""
    start = file.read(8)
    file.seek(0)
    return start[4:] == bytes(4)


def _lines(file: BinaryIO) -> Iterator[str]:
    """The start of each, since a model may be far larger than any other text."""
    encoding, is_start = json.detect_encoding(file.read(4)), True
    file.seek(0)
    with io.TextIOWrapper(file, encoding, "replace") as text:
        for piece in iter(lambda: text.readline(MAX_LINE), ""):
            if is_start and (line := piece.strip()) and not line.startswith("#"):
                yield line
            is_start = piece.endswith("\n")


def _text_cameras(file: BinaryIO) -> Iterator[tuple[int, Camera]]:
    for number, model, width, height, *values in map(str.split, _lines(file)):
        yield int(number), colmap_camera(model, int(width), int(height), list(map(float, values)))


def _text_images(file: BinaryIO) -> Iterator[_Image]:
    """Each is followed by a line of its keypoints, which people often empty or remove."""
    for line in _lines(file):
        *numbers, name = line.split(maxsplit=9)
        if not re.fullmatch(r"[-+.\de\s]+", name[:200]):
            yield name, int(numbers[8]), list(map(float, numbers[1:8]))


def _take(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))


def _binary_cameras(file: BinaryIO) -> Iterator[tuple[int, Camera]]:
    for _ in range(*_take(file, "Q")):
        number, model, width, height = _take(file, "IiQQ")
        name = dict(enumerate(MODELS)).get(model, f"number {model}")
        _, focals, terms = _model(name)
        yield number, colmap_camera(name, width, height, _take(file, f"{focals + 2 + terms}d"))


def _binary_images(file: BinaryIO) -> Iterator[_Image]:
    for _ in range(*_take(file, "Q")):
        _, *pose, camera = _take(file, "I7dI")
        name = b"".join(islice(iter(lambda: _take(file, "c")[0], b"\0"), MAX_LINE))
        file.seek(_POINT_BYTES * _take(file, "Q")[0], io.SEEK_CUR)
        yield name.decode(errors="replace"), camera, pose
