"""Reading an answer key from a file or an array."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from featcore.base.delimited import as_text
from featcore.base.errors import InputError
from featcore.base.files import read_bytes
from featcore.images.photo import Photo
from featcore.keys.cameras import colmap
from featcore.keys.cameras.camera import Camera
from featcore.keys.cameras.lists import cameras_of, lists_cameras, read_cameras
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.clicked import key_from_list
from featcore.keys.kinds.depth import DepthKey, read_depth
from featcore.keys.kinds.disparity import DisparityKey
from featcore.keys.kinds.epipolar import EpipolarKey
from featcore.keys.kinds.flow import FlowKey
from featcore.keys.kinds.homography import HomographyKey
from featcore.keys.reading.formats import KeyInput, decode_key

CAMERA_LIST = "_par.txt"
KINDS: tuple[type[AnswerKey], ...] = (DisparityKey, FlowKey, EpipolarKey, HomographyKey)
"""In the order in which they may claim an input."""


def load_key(
    path: str | os.PathLike[str], a: Photo, b: Photo, paths: Sequence[str] = ()
) -> AnswerKey:
    """From a file, or a folder with cameras. The photos' `paths` tell those of one name apart."""
    path = Path(path)
    if not (path.is_dir() or colmap.FILE_NAME.fullmatch(path.name)):
        return read_key(read_bytes(path), path.name, a, b)
    with _naming(path.resolve().name):
        if not (cameras := load_cameras(path)):
            if path.is_file():
                return key_from(decode_key(read_bytes(path), a, b))
            raise InputError("It holds no COLMAP model, and no *_par.txt of cameras.")
        key = EpipolarKey.from_cameras(cameras_of(cameras, *(paths or (a.name, b.name))), a, b)
    return _credited(key, path.resolve().name)


def load_cameras(path: Path) -> dict[str, Camera]:
    """Those in a folder, or in the model that a file is part of. Empty if there are none."""
    folder = path if path.is_dir() else path.parent
    if model := colmap.find_model(folder):
        return colmap.load_model(model)
    lists = [
        each for each in sorted(folder.glob("[!.]*")) if each.name.lower().endswith(CAMERA_LIST)
    ]
    return read_cameras(as_text(read_bytes(lists[0]))) if lists and path.is_dir() else {}


def load_depth(key: AnswerKey, path: str | os.PathLike[str], a: Photo, b: Photo) -> AnswerKey:
    """`path` is A's depth map, or a folder of maps that are named after their photos."""
    path = Path(path)
    if not path.is_dir():
        return _with_depth(key, [read_bytes(path), None], a, b)
    files = [each.name for each in sorted(path.glob("[!.]*"))]
    found = (_depth_file(photo, files) for photo in (a, b))
    return _with_depth(key, [read_bytes(path / each) if each else None for each in found], a, b)


def read_key_files(files: Sequence[tuple[str, bytes]], a: Photo, b: Photo) -> AnswerKey:
    """One file of any kind or a COLMAP model's two, and any depth maps named after the photos."""
    contents = dict(files)
    names = [_depth_file(photo, contents) if len(files) > 1 else None for photo in (a, b)]
    depths = [contents.pop(name or "", None) for name in names]
    model = {
        n.lower().partition(".")[0]: c for n, c in contents.items() if colmap.FILE_NAME.fullmatch(n)
    }
    if "cameras" in model and "images" in model:
        with _naming("the COLMAP model"):
            cameras = colmap.read_model(io.BytesIO(model["cameras"]), io.BytesIO(model["images"]))
            key: AnswerKey = EpipolarKey.from_cameras(cameras_of(cameras, a.name, b.name), a, b)
        key = _credited(key, "a COLMAP model")
    elif len(contents) == 1 and not (model and not lists_cameras(as_text(files[0][1][:9999]))):
        ((name, content),) = contents.items()
        key = read_key(content, name, a, b)
    else:
        raise InputError(
            "Give one key file, or both cameras and images of a COLMAP model. Depth maps may come "
            "with cameras, if they are named after their photos."
        )
    return _with_depth(key, depths, a, b) if any(depths) else key


def read_key(content: bytes, name: str, a: Photo, b: Photo) -> AnswerKey:
    """The kind of key is told by the content, whatever the name."""
    with _naming(name):
        return _credited(key_from(decode_key(content, a, b)), name)


def key_from(given: KeyInput) -> AnswerKey:
    readers = (key_from_list, *(kind.read for kind in KINDS))
    return next(key for read in readers if (key := read(given)))


def _depth_file(photo: Photo, names: Iterable[str]) -> str | None:
    """COLMAP's geometric map is preferred to its photometric one, and sorts first."""
    start = f"{Path(photo.name).stem}.".casefold()
    return next((each for each in sorted(names) if each.casefold().startswith(start)), None)


def _with_depth(key: AnswerKey, maps: Sequence[bytes | None], a: Photo, b: Photo) -> AnswerKey:
    if not key.cameras:
        raise InputError("Depth needs cameras: give those as the answer key.")
    sides = zip(maps, (a, b), strict=True)
    depths = [read_depth(content, photo) if content else None for content, photo in sides]
    return DepthKey.of(key.cameras, a, b, depths)


def _credited(key: AnswerKey, name: str) -> AnswerKey:
    return replace(key, reason=f"Read from {name}. {key.reason}".strip())


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            yield
    except FloatingPointError as error:
        raise InputError(
            f"Cannot use {name} as the answer key. Its numbers are too large or too small."
        ) from error
    except InputError as error:
        raise InputError(f"Cannot use {name} as the answer key. {error}") from error
