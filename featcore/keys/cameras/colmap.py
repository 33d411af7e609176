"""The cameras of a COLMAP model, in text or binary. Its 3-D points are not read."""

import io
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, BinaryIO

import numpy as np

from featcore.base.delimited import as_text
from featcore.base.errors import InputError, refusing
from featcore.base.files import File
from featcore.keys.cameras.camera import Camera

FILE_NAME = re.compile(r"(cameras|images|points3D|frames|rigs)\.(txt|bin)", re.IGNORECASE)
OTHER_FILE = re.compile(r"(points3D|frames|rigs)\.(txt|bin)|project\.ini", re.IGNORECASE)
PLACES = (".", "0", "sparse/0", "sparse", "colmap", "colmap/0", "colmap/sparse/0", "colmap/sparse")

# By COLMAP's number for the model: its name, and its parameters. After the principal point they
# are OpenCV's distortion coefficients, in order.
MODELS = {
    0: ("SIMPLE_PINHOLE", "f cx cy"),
    1: ("PINHOLE", "fx fy cx cy"),
    2: ("SIMPLE_RADIAL", "f cx cy k1"),
    3: ("RADIAL", "f cx cy k1 k2"),
    4: ("OPENCV", "fx fy cx cy k1 k2 p1 p2"),
    5: ("OPENCV_FISHEYE", "fx fy cx cy k1 k2 k3 k4"),
    6: ("FULL_OPENCV", "fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6"),
    8: ("SIMPLE_RADIAL_FISHEYE", "f cx cy k1"),
    9: ("RADIAL_FISHEYE", "f cx cy k1 k2"),
}
_PARAMETERS = {name: parameters.split() for name, parameters in MODELS.values()}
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
    from scipy.spatial.transform import Rotation  # slow to import

    with (
        refusing("The COLMAP model is damaged or cut short.", _DAMAGE),
        refusing("The COLMAP model cannot be read.", OSError),
        cameras.open("rb") as first,
        images.open("rb") as second,
    ):
        lenses = dict(_binary_cameras(first) if _is_binary(first) else _text_cameras(first))
        poses = _binary_images(second) if _is_binary(second) else _text_images(second)
        return {
            name: replace(
                lenses[camera],
                rotation=Rotation.from_quat(pose[:4], scalar_first=True).as_matrix(),
                translation=np.array(pose[4:]),
            )
            for name, camera, pose in poses
        }


def _camera(model: str, width: int, height: int, values: Sequence[float]) -> Camera:
    if model not in _PARAMETERS:
        raise InputError(
            f"The camera model {model[:30]} is not one of {', '.join(_PARAMETERS)}. "
            "COLMAP's image_undistorter gives photos with a PINHOLE one."
        )
    if min(width, height) < 1:
        raise ValueError("no size")
    named = dict(zip(_PARAMETERS[model], values, strict=True))
    fx, fy = (named.get(name, values[0]) for name in ("fx", "fy"))
    # COLMAP puts pixel centres on halves.
    intrinsics = np.array([[fx, 0, named["cx"] - 0.5], [0, fy, named["cy"] - 0.5], [0, 0, 1]])
    lens, is_fisheye = tuple(values[list(named).index("cy") + 1 :]), "FISHEYE" in model
    distortion = (*lens, 0.0, 0.0, 0.0)[: max(len(lens), 4)] if any(lens) or is_fisheye else ()
    return Camera(intrinsics, np.eye(3), np.zeros(3), distortion, is_fisheye, (width, height))


def _is_binary(file: BinaryIO) -> bool:
    """It starts with a count in 64 bits."""
    start = file.read(8)
    file.seek(0)
    return start[4:] == bytes(4)


def _lines(file: BinaryIO) -> Iterator[str]:
    return (line.strip() for line in as_text(file.read()).splitlines() if not line.startswith("#"))


def _text_cameras(file: BinaryIO) -> Iterator[tuple[int, Camera]]:
    for number, model, width, height, *values in map(str.split, filter(None, _lines(file))):
        yield int(number), _camera(model, int(width), int(height), list(map(float, values)))


def _text_images(file: BinaryIO) -> Iterator[_Image]:
    """Each is followed by a line of its keypoints, which people often empty or remove."""
    for line in filter(None, _lines(file)):
        *numbers, name = line.split(maxsplit=9)
        if not re.fullmatch(r"[-+.\de\s]+", name[:200]):
            yield name, int(numbers[8]), list(map(float, numbers[1:8]))


def _take(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))


def _binary_cameras(file: BinaryIO) -> Iterator[tuple[int, Camera]]:
    for _ in range(*_take(file, "Q")):
        number, model, width, height = _take(file, "IiQQ")
        name, parameters = MODELS.get(model, (f"number {model}", ""))
        yield number, _camera(name, width, height, _take(file, f"{len(parameters.split())}d"))


def _binary_images(file: BinaryIO) -> Iterator[_Image]:
    for _ in range(*_take(file, "Q")):
        _, *pose, camera = _take(file, "I7dI")
        name = b"".join(iter(lambda: _take(file, "c")[0], b"\0"))
        file.seek(_POINT_BYTES * _take(file, "Q")[0], io.SEEK_CUR)
        yield name.decode(errors="replace"), camera, pose
