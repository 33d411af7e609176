"""Reading an answer key from files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from featcore.base.errors import InputError, prefaced, refusing
from featcore.base.files import File, read_bytes
from featcore.images.photo import Photo
from featcore.keys.cameras import colmap
from featcore.keys.cameras.rig import CAMERA_LIST, Rig, camera_files
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.clicked import key_from_list
from featcore.keys.kinds.depth import DepthKey, read_depth
from featcore.keys.kinds.disparity import DisparityKey
from featcore.keys.kinds.epipolar import EpipolarKey
from featcore.keys.kinds.flow import FlowKey
from featcore.keys.kinds.homography import HomographyKey
from featcore.keys.reading.formats import KeyInput, decode_key

KINDS: tuple[type[AnswerKey], ...] = (DisparityKey, FlowKey, EpipolarKey, HomographyKey)
"""In the order in which they may claim an input."""


def load_key(given: Sequence[File], a: Photo, b: Photo) -> AnswerKey:
    """From one file, whose content tells its kind, or from the files or the folder of cameras.

    With those may come depth maps that are named after the photos.
    """
    maps = _depth_files(given, a, b) if len(given) > 1 else []
    given = [each for each in given if each not in maps]
    name = " and ".join(each.name or str(each) for each in given)
    files = camera_files(given[0]) if len(given) == 1 and isinstance(given[0], Path) else given
    with (
        prefaced(f"Cannot use {name or 'depth maps alone'} as the answer key."),
        refusing("Its numbers are too large or too small.", FloatingPointError),
        np.errstate(over="raise", invalid="raise", divide="raise"),
    ):
        key = _from_files(files, a, b)
    key = replace(key, reason=f"Read from {name}. {key.reason}".strip())
    return _with_depth(key, maps, a, b) if any(maps) else key


def load_depth(key: AnswerKey, path: Path, a: Photo, b: Photo) -> AnswerKey:
    """`path` is A's depth map, or a folder of maps that are named after their photos."""
    maps = _depth_files([*path.glob("[!.]*")], a, b) if path.is_dir() else [path, None]
    return _with_depth(key, maps, a, b)


def key_from(given: KeyInput) -> AnswerKey:
    readers = (key_from_list, *(kind.read for kind in KINDS))
    return next(key for read in readers if (key := read(given)))


def _from_files(files: Sequence[File], a: Photo, b: Photo) -> AnswerKey:
    if not files:
        raise InputError("It holds no COLMAP model, and no *_par.txt of cameras.")
    name = files[0].name.lower()
    if len(files) == 1 and not (colmap.FILE_NAME.fullmatch(name) or name.endswith(CAMERA_LIST)):
        return key_from(decode_key(read_bytes(files[0]), a, b))
    return EpipolarKey.from_cameras(Rig.read(files).between(a.path, b.path), a, b)


def _depth_files(files: Iterable[File], a: Photo, b: Photo) -> list[File | None]:
    """COLMAP's geometric map is preferred to its photometric one, and sorts first."""
    files = sorted(files, key=lambda each: each.name)
    starts = (f"{Path(photo.name).stem}.".casefold() for photo in (a, b))
    return [next((f for f in files if f.name.casefold().startswith(s)), None) for s in starts]


def _with_depth(key: AnswerKey, maps: Sequence[File | None], a: Photo, b: Photo) -> AnswerKey:
    if not key.cameras:
        raise InputError("Depth needs cameras: give those as the answer key.")
    sides = zip(maps, (a, b), strict=True)
    depths = [read_depth(read_bytes(file), photo) if file else None for file, photo in sides]
    return DepthKey.of(key.cameras, a, b, depths)
