"""Sets of pairs: from the folders of public data sets, from anyone's photos, or from warps."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from featcore.base.delimited import as_text
from featcore.base.errors import InputError
from featcore.base.files import read_bytes
from featcore.images.photo import PhotoSource
from featcore.images.warps import Warp
from featcore.keys.cameras import photo_id, read_cameras
from featcore.keys.sources import KeySource

_PHOTO_SUFFIX = re.compile(r"\.(jpe?g|png|webp|avif|hei[cf]|tiff?|bmp|p[pgn]m|gif)", re.IGNORECASE)
_USUAL_PREFIXES = ("", "img")
_CAMERAS = "_par.txt"
MAX_ANGLE = 50.0
_MATRIX_NAME = re.compile(r"H_?1(?:to|_)(\d+)p?(?:\.\w+)?", re.IGNORECASE)  # H1to2p, H_1_2

# Name: the parameter of `Warp` that changes, and its values from mild to harsh.
SWEEPS: dict[str, tuple[str, tuple[float, ...]]] = {
    "rotation": ("rotation", (5, 15, 30, 45, 60, 90, 135, 180)),
    "scale": ("scale", (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2)),
    "viewpoint": ("perspective", (10, 20, 30, 40, 50, 60, 65, 70)),
    "blur": ("blur", (0.5, 1, 1.5, 2, 3, 4, 6, 8)),
    "noise": ("noise", (2, 5, 10, 15, 20, 30, 40, 50)),
    "light": ("contrast", (0.9, 0.7, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1)),
}


@dataclass(frozen=True, eq=False)
class Case:
    """One photo B, to be matched against its sequence's photo A."""

    image: int | str
    source: PhotoSource | Warp
    key: KeySource
    step: float
    """Its place along the sequence's axis."""


@dataclass(frozen=True, eq=False)
class Sequence:
    name: str
    reference: PhotoSource
    cases: tuple[Case, ...]
    axis: str = "Photo"
    problem: str = ""
    """Why the sequence cannot be run, if it cannot."""


def find_sequences(folder: str | os.PathLike[str]) -> list[Sequence]:
    """The folder's own sequence, and that of each folder in it."""
    root = Path(folder)
    if not root.is_dir():
        raise InputError(f"{folder} is not a folder.")
    sequences = []
    for each in (root, *filter(Path.is_dir, _listing(root))):
        try:
            sequences += _in_folder(each)
        except InputError as error:
            sequences.append(Sequence(each.name, each, (), problem=str(error)))
    if not sequences:
        raise InputError(f"{folder} holds no two photos, and nor does any folder in it.")
    return sequences


def is_read(path: Path) -> bool:
    """Whether a benchmark would take this file for a photo or a key."""
    is_key = _MATRIX_NAME.fullmatch(path.name) or path.name.lower().endswith(_CAMERAS)
    return bool(is_key or _PHOTO_SUFFIX.fullmatch(path.suffix))


def photo_sequence(name: str, photos: dict[str, PhotoSource]) -> Sequence:
    """The first photo against each of the others, with estimated keys."""
    (_, first), *others = photos.items()
    cases = (Case(label, photo, None, number) for number, (label, photo) in enumerate(others, 2))
    return Sequence(name, first, tuple(cases))


def sweep_sequence(photo: PhotoSource, change: str) -> Sequence:
    if change not in SWEEPS:
        raise InputError(f"sweep must be one of {', '.join(SWEEPS)}, not {change!r}.")
    name, amounts = SWEEPS[change]
    cases = (Case(f"{each:g}", Warp.only(name, each), None, each) for each in amounts)
    return Sequence(change, photo, tuple(cases), Warp.described()[name].label)


def _listing(folder: Path) -> list[Path]:
    """In natural order, so that 2 comes before 10, and without hidden files."""
    try:
        visible = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    return sorted(
        visible, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.name.casefold())
    )


def _in_folder(folder: Path) -> list[Sequence]:
    files, name = _listing(folder), folder.resolve().name
    photos = [path for path in files if _PHOTO_SUFFIX.fullmatch(path.suffix)]
    matrices = {
        int(found[1]): path for path in files if (found := _MATRIX_NAME.fullmatch(path.name))
    }
    cameras = [path for path in files if path.name.lower().endswith(_CAMERAS)]
    if matrices:
        return [_numbered(folder, photos, matrices)]
    if len(photos) < 2:
        return []
    return [
        _ring(name, photos, cameras[0])
        if cameras
        else photo_sequence(name, {each.name: each for each in photos})
    ]


def _number(path: Path) -> int | None:
    found = re.search(r"\d+$", path.stem)
    return int(found[0]) if found else None


def _numbered(folder: Path, photos: list[Path], matrices: dict[int, Path]) -> Sequence:
    """A missing photo or matrix stays in as a path that cannot be read, so that it is reported."""
    by_number = _series(photos, {1, *matrices})
    if 1 not in by_number:
        raise InputError("It has matrices from photo 1, but no photo numbered 1.")
    cases = (
        Case(n, by_number.get(n, folder / f"photo {n}"), matrices.get(n, folder / f"H1to{n}p"), n)
        for n in sorted((by_number.keys() | matrices.keys()) - {1})
    )
    return Sequence(folder.resolve().name, by_number[1], tuple(cases))


def _series(photos: list[Path], wanted: set[int]) -> dict[int, Path]:
    """The photos named alike, as img1 and img2 are, without thumbnails or plots among them."""
    by_prefix = defaultdict(list)
    for path in photos:
        if (number := _number(path)) is not None:
            by_prefix[path.stem.rstrip("0123456789").casefold()].append((number, path))
    merits = {
        prefix: (prefix in _USUAL_PREFIXES and 1 in dict(series), len(wanted & dict(series).keys()))
        for prefix, series in by_prefix.items()
    }
    best = [prefix for prefix in merits if merits[prefix] == max(merits.values())]
    by_number: dict[int, Path] = {}
    for number, path in (each for prefix in best for each in by_prefix[prefix]):
        if (other := by_number.setdefault(number, path)) != path:
            raise InputError(
                f"{other.name} and {path.name} could both be photo {number}. Remove one."
            )
    return by_number


def _ring(name: str, photos: list[Path], camera_file: Path) -> Sequence:
    cameras = read_cameras(as_text(read_bytes(camera_file)))
    known = {
        path: cameras[photo_id(path.name)] for path in photos if photo_id(path.name) in cameras
    }
    if len(known) < 2:
        raise InputError(f"{camera_file.name} has cameras for fewer than two of the photos.")
    (first, origin), *others = known.items()
    angles = {path: round(origin.angle_to(camera), 1) for path, camera in others}
    near = sorted(
        (path for path in angles if 0 < angles[path] <= MAX_ANGLE), key=angles.__getitem__
    )
    if not near:
        raise InputError(f"No camera looks within {MAX_ANGLE:g}° of the first.")
    cases = (Case(_number(path) or path.name, path, camera_file, angles[path]) for path in near)
    return Sequence(name, first, tuple(cases), "Angle between the cameras (°)")
