"""Reading features from `.npz`, CSV, COLMAP's text or hloc's HDF5, for both photos or for one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.archives import Npz
from featcore.base.arrays import Array
from featcore.base.delimited import Rows, as_text, csv_rows, is_number, read_columns
from featcore.base.errors import InputError, prefaced
from featcore.base.files import FilePath, Upload
from featcore.base.hdf5 import Group
from featcore.base.names import Folder, check_apart
from featcore.features.precomputed.hloc import Hloc, opened

SIDE_NAMES = (("_a", "_b"), ("0", "1"), ("1", "2"), ("",))
SUFFIXES = (".npz", ".csv", ".txt")
_PHOTO_COLUMNS = {"photo", "image", "side"}
_OTHER_COLUMNS = {
    "",
    "scale",
    "size",
    "angle",
    "orientation",
    "response",
    "score",
    "octave",
    "id",
    "index",
}


@dataclass(frozen=True, eq=False)
class RawFeatures:
    """One photo's arrays, unchecked."""

    keypoints: Array
    descriptors: Array
    file: str = ""
    columns: tuple[str, ...] = ()
    """The names of the descriptor's columns, if it came from a table."""
    has_matches: bool = False
    """Whether its file holds matches too."""
    ignores_exif: bool = False
    """Whether the keypoints are in the photo as its file stores it, as COLMAP's and hloc's are."""


type FeatureSource = FilePath | Sequence[FilePath] | Sequence[tuple[ArrayLike, ArrayLike]]


def load_features(source: Any, photos: Sequence[str] = ("", "")) -> list[RawFeatures]:
    """A's features and B's, from one or two files, a folder, or two pairs of arrays.

    `photos` are the paths of A and B, by which a folder or an HDF5 file is searched.
    """
    match opened(source):
        case Hloc() as files:
            with prefaced(f"Cannot use the features in {files.name}."):
                return list(map(_from_hloc, files.features(photos)))
        case [Folder() as folder]:
            index = folder.index(SUFFIXES)
            with prefaced(f"Cannot use {folder.name}."):
                check_apart(photos, entries := index.require(photos, "features"))
            return load_features([index.files[each] for each in entries])
        case [Npz() | Upload(), *_] as contents if not any(isinstance(c, Folder) for c in contents):
            return _from_files(contents)
        case [[xy_a, a], [xy_b, b]]:
            return [RawFeatures(as_numbers(xy), as_numbers(d)) for xy, d in ((xy_a, a), (xy_b, b))]
    raise InputError(
        "features must be one or two files, or the arrays "
        "[(keypoints_a, descriptors_a), (keypoints_b, descriptors_b)]."
    )


def as_numbers(values: Any) -> Array:
    """From lists, arrays, or PyTorch's tensors."""
    values = values.detach().cpu() if hasattr(values, "detach") else values
    with suppress(ValueError):  # rows of unequal length
        if (array := np.asarray(values)).dtype.kind in "buif":
            return array
    raise InputError(
        "Keypoints and descriptors must be arrays of numbers, one row a keypoint. "
        "cv2.KeyPoint.convert makes one of OpenCV's keypoints."
    )


def _from_files(files: Sequence[Npz | Upload]) -> list[RawFeatures]:
    found: list[RawFeatures] = []
    for file in files:
        with prefaced(f"Cannot use the features in {file.name}."):
            held = _from_npz(file) if isinstance(file, Npz) else _from_csv(file.content)
        found += [replace(each, file=file.name) for each in held]
    if len(found) != 2:
        raise InputError(
            f"Features are needed for two photos, not {len(found)}: give one file that holds both, "
            "or one file for each."
        )
    a, b = found
    if a.columns != b.columns and sorted(a.columns) == sorted(b.columns):
        order = [b.columns.index(name) for name in a.columns]
        b = replace(b, descriptors=b.descriptors[:, order], columns=a.columns)
    return [a, b]


def _from_hloc(group: Group) -> RawFeatures:
    rows = group.get("descriptors", np.empty(0))
    return RawFeatures(group["keypoints"], rows, group.file.name, ignores_exif=True)


def _from_npz(file: Npz) -> list[RawFeatures]:
    members = list(file)
    for sides in SIDE_NAMES:
        wanted = [(f"keypoints{side}", f"descriptors{side}") for side in sides]
        if all(name in members for names in wanted for name in names):
            has_matches = any(name.startswith("matches") for name in members)
            return [
                RawFeatures(file[xy], file[rows], has_matches=has_matches) for xy, rows in wanted
            ]
    raise InputError(
        "It must hold keypoints_a, descriptors_a, keypoints_b and descriptors_b (or keypoints and "
        f"descriptors, for one photo), but holds: {', '.join(members)[:120]}."
    )


def _from_csv(content: bytes) -> list[RawFeatures]:
    if not content.strip():
        raise InputError("It is empty.")
    rows = csv_rows(as_text(content))
    if colmap := _from_colmap(rows):
        return [colmap]
    header, body = _table(rows)
    # Where columns are numbered, as d0, d1, ..., those are the descriptor and no others.
    others = [at for at, name in enumerate(header) if name not in {"x", "y"} | _PHOTO_COLUMNS]
    numbered = [at for at in others if re.fullmatch(r"[^\W\d]*[ .]?\d+", header[at])]
    numbered.sort(key=lambda at: int(re.findall(r"\d+", header[at])[-1][-9:]))
    described = numbered or [at for at in others if header[at] not in _OTHER_COLUMNS]
    columns = [header.index("x"), header.index("y"), *described]
    if not body:
        raise InputError("It has a header, but no keypoints.")
    values = read_columns(body, columns, len(header))
    xy, descriptors = values[:, :2], values[:, 2:]
    described_by = tuple(header[at] for at in described)

    side = next((at for at, name in enumerate(header) if name in _PHOTO_COLUMNS), None)
    if side is None:
        return [RawFeatures(xy, descriptors, columns=described_by)]
    names = [cells[side].lower() for _, cells in body]
    if not set(names) <= {"a", "b"} and set(names) not in ({"0", "1"}, {"1", "2"}):
        raise InputError(f"The column {header[side]} must hold A or B, in every line.")
    photos = np.array(names)
    return [
        RawFeatures(xy[photos == each], descriptors[photos == each]) for each in sorted(set(names))
    ]


def _from_colmap(rows: Rows) -> RawFeatures | None:
    """N and 128, then N lines of x, y, scale, direction and SIFT. Pixel centres are on halves."""
    if len(rows) < 2 or rows[0][1][1:] != ["128"] or len(rows[1][1]) != 132:
        return None
    if rows[0][1][0] != str(len(rows) - 1):
        raise InputError(
            f"Line 1 promises {rows[0][1][0][:20]} keypoints, but {len(rows) - 1} follow."
        )
    values = read_columns(rows[1:], range(132), 132)
    return RawFeatures(values[:, :2] - 0.5, values[:, 4:], ignores_exif=True)


def _table(rows: Rows) -> tuple[list[str], Rows]:
    """The columns' names in lower case, and the rows. Without a header, x and y come first."""
    starts = (at for at, (_, cells) in enumerate(rows) if _is_header(cells) or _is_row(cells))
    if (start := next(starts, None)) is None:
        raise InputError("It is neither .npz nor a table with the columns x, y and a descriptor.")
    first, counted = rows[start][1], [str(number) for number in range(len(rows[start][1]))]
    header = ["x", "y", *counted[2:]]
    if _is_header(first):
        header, start = [cell.lower() for cell in first], start + 1
    elif first == ["", *counted[:-1]]:  # pandas numbers its columns, and adds an unnamed one
        header, start = ["", *header[:-1]], start + 1
    elif first == counted:
        start += 1
    elif start:  # a title may be skipped, but not a header or a damaged row
        number, cells = rows[start - 1]
        if len(cells) == len(first) or sum(map(is_number, cells)) >= 2:
            raise InputError(f"Line {number} must be all numbers, or a header that names x and y.")
    return header, rows[start:]


def _is_header(cells: list[str]) -> bool:
    return {"x", "y"} <= {cell.lower() for cell in cells}


def _is_row(cells: list[str]) -> bool:
    return all(map(is_number, filter(None, cells)))
