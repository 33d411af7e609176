"""A visitor's set of photos for the Benchmark page, with its cameras or its list of pairs."""

import io
from pathlib import PurePath

from featcore.base.delimited import as_text
from featcore.base.errors import InputError
from featcore.base.files import entry_for
from featcore.evaluation.benchmark.sets import (
    Case,
    Sequence,
    View,
    listed_sequence,
    photo_sequence,
    posed_case,
    posed_sequence,
)
from featcore.images.photo import Photo
from featcore.keys.cameras import colmap
from featcore.keys.cameras.camera import Camera
from featcore.keys.cameras.lists import (
    ListedPair,
    known_cameras,
    lists_cameras,
    lists_poses,
    read_cameras,
    read_pairs,
)
from featcore.lab.ui.state.stages import Files, cached
from featcore.lab.ui.state.uploads import File, Uploads

NAME = "Yours"


@cached
def read(files: Files) -> tuple[dict[str, Camera], list[ListedPair]]:
    cameras: dict[str, Camera] = {}
    listed, model = [], {}
    for name, content in files:
        try:
            if colmap.FILE_NAME.fullmatch(name):
                model[PurePath(name).stem.lower()] = io.BytesIO(content)
            elif _is_camera_list(text := as_text(content)):
                cameras = read_cameras(text)
            else:
                listed = read_pairs(text)
        except InputError as error:
            raise InputError(f"Cannot use {name}. {error}") from error
    if model and not {"cameras", "images"} <= model.keys():
        raise InputError("A COLMAP model needs both of its files cameras and images.")
    return colmap.read_model(model["cameras"], model["images"]) if model else cameras, listed


def key_files(uploads: Uploads) -> tuple[File, ...]:
    """Those that hold the cameras."""
    files = uploads.set_files
    lists = [f for f in files if not colmap.FILE_NAME.fullmatch(f.name)]
    has_cameras = read(uploads.named_contents(files))[0]
    plain = [f for f in lists if has_cameras and not _is_camera_list(as_text(uploads.content(f)))]
    return tuple(each for each in files if each not in plain)


def sequence(views: list[View], files: Files, choice: str) -> Sequence:
    """The views' sources are working copies."""
    cameras, listed = read(files)
    named = {view.source.name: view for view in views if isinstance(view.source, Photo)}
    if choice != "listed":
        entries = {view: entry_for(name, cameras) for name, view in named.items()}
        known = [(view, cameras[entry]) for view, entry in entries.items() if entry]
        return (
            posed_sequence(NAME, known, choice)
            if known[1:]
            else photo_sequence(NAME, views, choice)
        )
    cases = []
    for number, each in enumerate(listed, 1):
        a, b = (entry_for(name, named) for name in (each.a, each.b))
        if a and b:
            both = each.cameras or known_cameras(cameras, each.a, each.b)
            cases.append(
                posed_case(named[a], named[b], both)
                if both
                else Case(named[a], named[b], None, number)
            )
    if not cases:
        raise InputError(
            "Add a list that names two of these photos on each line, or choose other pairs."
        )
    return listed_sequence(NAME, cases)


def _is_camera_list(text: str) -> bool:
    return lists_cameras(text) and not lists_poses(text)
