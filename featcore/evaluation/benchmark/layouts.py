"""Finding the pairs in a folder: public data sets' layouts, reconstructions, or anyone's photos."""

import os
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path, PurePath

from featcore.base.delimited import as_text
from featcore.base.errors import InputError, prefaced
from featcore.base.files import FilePath, as_files, read_bytes
from featcore.base.names import PHOTO_SUFFIXES, Folder, natural_order
from featcore.evaluation.benchmark.numbered import (
    matrices_among,
    matrix_number,
    matrix_sequence,
    photo_number,
    series,
)
from featcore.evaluation.benchmark.sets import (
    PAIR_CHOICES,
    Sequence,
    View,
    listed_sequence,
    photo_sequence,
    posed_sequence,
)
from featcore.keys.cameras import colmap
from featcore.keys.cameras.lists import read_pairs
from featcore.keys.cameras.rig import (
    FRAMES,
    INTRINSICS,
    LISTS,
    NO_CAMERAS,
    TRAJECTORIES,
    Rig,
    camera_files,
    with_companions,
)

MAX_ANGLE = 50.0
PHOTO_FOLDERS = ("images", "rgb", "image_0", "image_2")  # COLMAP's and NeRF's, TUM's, KITTI's


def find_sequences(
    folder: FilePath, pairs: FilePath | None = None, key: FilePath | list[FilePath] | None = None
) -> list[Sequence]:
    """The folder's own sequence, and that of each folder in it. `key` says where cameras are."""
    root = Path(folder)
    if not root.is_dir():
        raise InputError(f"{folder} is not a folder.")
    given = Rig.read(with_companions(as_files(key))) if key else None
    if given and not given.has_cameras:
        raise InputError(f"{' and '.join(each.name for each in as_files(key))} {NO_CAMERAS}")
    if pairs and pairs not in PAIR_CHOICES:
        return _listed(root, Path(pairs), given)
    sequences = []
    for each in (root, *filter(Path.is_dir, _listing(root))):
        try:
            found = _in_folder(each, str(pairs or ""), given)
        except InputError as error:
            found = Sequence(each.resolve().name, (), problem=str(error))
        sequences += [found] if found else []
        if found and each == root and _photo_folder(root) != root:
            break  # its other folders hold its model, masks or depth
    if not sequences:
        raise InputError(f"{folder} holds no two photos, and nor does any folder in it.")
    return sequences


def is_read(path: Path) -> bool:
    """Whether a benchmark would take this file for a photo or a key."""
    is_key = matrix_number(path.name) or colmap.FILE_NAME.fullmatch(path.name)
    patterns = (PurePath(each).name for each in (*LISTS, *TRAJECTORIES, *INTRINSICS, FRAMES))
    return bool(is_key or any(map(path.match, patterns)) or is_photo(path))


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES


def _listing(folder: Path) -> list[Path]:
    """Without hidden files."""
    try:
        visible = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    return sorted(visible, key=lambda path: natural_order(path.name))


def _photo_folder(folder: Path) -> Path:
    """Beside no cameras, a folder such as `rgb` is one sequence among others."""
    inner = next(filter(Path.is_dir, map(folder.joinpath, PHOTO_FOLDERS)), folder)
    return inner if inner.name == PHOTO_FOLDERS[0] or camera_files(folder) else folder


def _rig_of(folder: Path) -> Rig:
    whole = folder.resolve()
    if not whole.is_dir():
        return Rig()
    is_inner = whole.name in (*PHOTO_FOLDERS, "train", "val", "test")
    return Rig.read(camera_files(folder) or (camera_files(whole.parent) if is_inner else []))


def _in_folder(folder: Path, choice: str, given: Rig | None) -> Sequence | None:
    files, name = _listing(folder), folder.resolve().name
    if not given and (matrices := matrices_among(files)):
        return _numbered(folder, list(filter(is_photo, files)), matrices, choice)
    place = _photo_folder(folder)
    photos = list(filter(is_photo, _listing(place)))
    if place != folder and not photos:  # a folder for each camera
        photos = [
            p for inner in _listing(place) if inner.is_dir() for p in _listing(inner) if is_photo(p)
        ]
    if len(photos) < 2:
        return None
    views = [View(path.relative_to(place).as_posix(), path) for path in photos]
    if not (rig := given or _rig_of(folder)).has_cameras:
        return photo_sequence(name, views, choice)
    is_ring = rig.is_ring and not choice
    return _ring(name, views, rig) if is_ring else posed_sequence(name, views, rig, choice)


def _numbered(folder: Path, photos: list[Path], matrices: dict[int, Path], choice: str) -> Sequence:
    """A missing photo or matrix stays in as a path that cannot be read, so that it is reported."""
    by_number = series(photos, matrices)
    numbers = sorted(by_number.keys() | matrices.keys())
    views = {n: View(n, by_number.get(n, folder / f"photo {n}")) for n in numbers}
    files = {n: matrices.get(n, folder / f"H1to{n}p") for n in numbers}
    return matrix_sequence(folder.resolve().name, views, files, choice)


def _ring(name: str, views: list[View], rig: Rig) -> Sequence:
    """A Middlebury ring goes all round its object, so by default only the near views are taken."""
    numbered = [replace(each, label=photo_number(str(each.label)) or each.label) for each in views]
    ring = posed_sequence(name, numbered, rig, "first")
    near = sorted((case for case in ring.cases if 0 < case.step <= MAX_ANGLE), key=lambda c: c.step)
    if not near:
        raise InputError(f"No camera looks within {MAX_ANGLE:g}° of the first.")
    return replace(ring, cases=tuple(near))


def _listed(root: Path, file: Path, given: Rig | None) -> list[Sequence]:
    """The pairs that a file names. Those whose photo A is in one folder make a sequence."""
    if not file.is_file():
        raise InputError(f"pairs must be one of {', '.join(PAIR_CHOICES)}, or a file: not {file}.")
    with prefaced(f"Cannot use {file.name} as the list of pairs."):
        listed = read_pairs(as_text(read_bytes(file)))

    folders = [Folder(each.absolute()) for each in dict.fromkeys((root, _photo_folder(root)))]

    @cache
    def view(name: str) -> View:
        """A name may lack its suffix, or have had another."""
        places = {each: each.path / name.replace("\\", "/") for each in folders}
        others = (each.index(PHOTO_SUFFIXES).file_for(str(path)) for each, path in places.items())
        found = chain(filter(os.path.isfile, places.values()), filter(None, others))
        return View(name, next(found, root / name))

    by_scene, rig = defaultdict(list), given or _rig_of(root)
    for number, each in enumerate(listed, 1):
        folder = Path(str(view(each.a).source)).resolve().parent
        scene = folder.parent if folder.name in PHOTO_FOLDERS else folder
        by_scene[scene].append((number, view(each.a), view(each.b), each.cameras))
    if not by_scene:
        raise InputError(f"{file.name} lists no pairs.")
    return [
        listed_sequence(scene.name, lines, rig if rig.has_cameras else _rig_of(scene))
        for scene, lines in by_scene.items()
    ]
