"""Reading an answer key from files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from featcore.base.errors import InputError, prefaced, refusing
from featcore.base.files import File, FilePath, read_bytes
from featcore.base.names import Folder, NamedFiles, check_apart
from featcore.images.photo import Photo
from featcore.keys.cameras import colmap
from featcore.keys.cameras.rig import NO_CAMERAS, Rig, holds_cameras, with_companions
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.keys.kinds.clicked import key_from_list
from featcore.keys.kinds.depth import DepthKey
from featcore.keys.kinds.disparity import DisparityKey
from featcore.keys.kinds.epipolar import EpipolarKey
from featcore.keys.kinds.flow import FlowKey
from featcore.keys.kinds.homography import HomographyKey
from featcore.keys.kinds.posed import TurnKey, key_from_cameras
from featcore.keys.reading.depth_maps import DEPTH_SUFFIXES, read_depth
from featcore.keys.reading.formats import KeyInput, decode_key

KINDS: tuple[type[AnswerKey], ...] = (DisparityKey, FlowKey, EpipolarKey, HomographyKey)
"""In the order in which they may claim an input."""


def load_key(given: Sequence[File], a: Photo, b: Photo) -> AnswerKey:
    """From one file, whose content tells its kind, or from the files or the folder of cameras.

    With those may come depth maps that are named after the photos.
    """
    uploaded = NamedFiles(
        {each.name: each for each in given if not _is_model(each)}, DEPTH_SUFFIXES
    )
    maps = _depth_files(uploaded, a, b) if len(given) > 1 else []
    given = [each for each in given if each not in maps]
    name = " and ".join(each.name or str(each) for each in given)
    with (
        prefaced(f"Cannot use {name or 'depth maps alone'} as the answer key."),
        refusing("Its numbers are too large or too small.", FloatingPointError),
        np.errstate(over="raise", invalid="raise", divide="raise"),
    ):
        key = _from_files(given, a, b)
    key = replace(key, reason=f"Read from {name}. {key.reason}".strip())
    return _with_depth(key, maps, a, b) if any(maps) else key


def load_depth(key: AnswerKey, source: FilePath, a: Photo, b: Photo) -> AnswerKey:
    """`source` is A's depth map, or a folder of maps that are named after their photos."""
    if isinstance(folder := Folder.among(source), Folder):
        return _with_depth(key, _depth_files(folder.index(DEPTH_SUFFIXES), a, b), a, b)
    maps = [Path(source), None]
    return _with_depth(key, maps, a, b)


def key_from(given: KeyInput) -> AnswerKey:
    readers = (key_from_list, TurnKey.read, *(kind.read for kind in KINDS))
    return next(key for read in readers if (key := read(given)))


def _from_files(given: Sequence[File], a: Photo, b: Photo) -> AnswerKey:
    files = with_companions(given)
    if not files:
        raise InputError(f"It {NO_CAMERAS}")
    if len(files) == 1 and not holds_cameras(files[0]):
        return key_from(decode_key(read_bytes(files[0]), a, b))
    return key_from_cameras(Rig.read(files).between(a.path, b.path), a, b)


def _is_model(file: File) -> bool:
    return bool(colmap.FILE_NAME.fullmatch(file.name))


def _depth_files(files: NamedFiles[Any], a: Photo, b: Photo) -> list[File | None]:
    if all(maps := [files.file_for(photo.path) for photo in (a, b)]):
        check_apart((a.path, b.path), maps)
    return maps


def _with_depth(key: AnswerKey, maps: Sequence[File | None], a: Photo, b: Photo) -> AnswerKey:
    if not key.cameras:
        raise InputError("Depth needs cameras: give those as the answer key.")
    sides = zip(maps, (a, b), strict=True)
    depths = [read_depth(file, photo) if file else None for file, photo in sides]
    return DepthKey.of(key.cameras, a, b, *depths)
