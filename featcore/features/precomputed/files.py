"""Reading keypoints and descriptors from `.npz` or CSV, for both photos or for one."""

import csv
import io
import os
import re
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.arrays import Array
from featcore.base.delimited import as_text, is_number, to_floats
from featcore.base.errors import InputError
from featcore.base.files import MAX_MEGABYTES, read_array, read_bytes

MAX_CSV_MEGABYTES = 25
MAX_CELLS = 3_000_000
_SIDE_NAMES = (("_a", "_b"), ("0", "1"), ("1", "2"), ("",))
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


_Path = str | os.PathLike[str]
FeatureSource = _Path | Sequence[_Path] | Sequence[tuple[ArrayLike, ArrayLike]]


def load_features(source: FeatureSource) -> list[RawFeatures]:
    """A's features and B's, from one or two files, or from two pairs of arrays."""
    parts = [source] if isinstance(source, str | os.PathLike) else list(source)
    paths = [each for each in parts if isinstance(each, str | os.PathLike)]
    if len(paths) == len(parts):
        return read_features([(Path(path).name, read_bytes(path)) for path in paths])
    arrays = [
        RawFeatures(_numbers(each[0]), _numbers(each[1]))
        for each in parts
        if isinstance(each, tuple | list) and len(each) == 2
    ]
    if len(arrays) != 2 or len(parts) != 2:
        raise InputError(
            "features must be one or two files, or the arrays "
            "[(keypoints_a, descriptors_a), (keypoints_b, descriptors_b)]."
        )
    return arrays


def _numbers(values: ArrayLike) -> Array:
    with suppress(ValueError):  # rows of unequal length
        if (array := np.asarray(values)).dtype.kind in "buif":
            return array
    raise InputError(
        "Keypoints and descriptors must be arrays of numbers, one row a keypoint. "
        "cv2.KeyPoint.convert makes one of OpenCV's keypoints."
    )


def read_features(files: Sequence[tuple[str, bytes]]) -> list[RawFeatures]:
    """A's features and B's, from files given as (name, content), A's first."""
    found = []
    for name, content in files:
        try:
            found += _from_npz(content) if content.startswith(b"PK") else _from_csv(content)
        except InputError as error:
            raise InputError(f"Cannot use the features in {name}. {error}") from error
    if len(found) != 2:
        raise InputError(
            f"Features are needed for two photos, not {len(found)}: give one file that holds both, "
            "or one file for each."
        )
    return found


def _from_npz(content: bytes) -> list[RawFeatures]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_MEGABYTES * 10**6:
                raise InputError(f"Unpacked, it is larger than {MAX_MEGABYTES} MB.")
            members = {name.lower().removesuffix(".npy"): name for name in archive.namelist()}
            for sides in _SIDE_NAMES:
                wanted = [(f"keypoints{side}", f"descriptors{side}") for side in sides]
                if all(name in members for names in wanted for name in names):
                    return [
                        RawFeatures(*(read_array(archive.read(members[name])) for name in names))
                        for names in wanted
                    ]
    except InputError:
        raise
    except Exception as error:  # zipfile and its decompressors share no exception type
        raise InputError("The archive is damaged.") from error
    raise InputError(
        "It must hold keypoints_a, descriptors_a, keypoints_b and descriptors_b (or keypoints and "
        f"descriptors, for one photo), but holds: {', '.join(members)[:120]}."
    )


def _from_csv(content: bytes) -> list[RawFeatures]:
    header, body = _table(content)
    # Where columns are numbered, as d0, d1, ..., those are the descriptor and no others.
    others = [at for at, name in enumerate(header) if name not in {"x", "y"} | _PHOTO_COLUMNS]
    numbered = [at for at in others if re.fullmatch(r"[^\W\d]*[ .]?\d+", header[at])]
    described = numbered or [at for at in others if header[at] not in _OTHER_COLUMNS]
    columns = [header.index("x"), header.index("y"), *described]
    values = np.array(to_floats([[row[at] for at in columns] for row in body])).reshape(
        len(body), len(columns)
    )
    xy, descriptors = values[:, :2], values[:, 2:]
    if np.isin(descriptors, np.arange(256)).all():  # CSV has no types, so these may be bytes
        descriptors = descriptors.astype(np.uint8)

    side = next((at for at, name in enumerate(header) if name in _PHOTO_COLUMNS), None)
    if side is None:
        return [RawFeatures(xy, descriptors)]
    names = [row[side].lower() for row in body]
    if not set(names) <= {"a", "b"} and set(names) not in ({"0", "1"}, {"1", "2"}):
        raise InputError(f"The column {header[side]} must hold A or B.")
    photos = np.array(names)
    return [
        RawFeatures(xy[photos == each], descriptors[photos == each]) for each in sorted(set(names))
    ]


def _table(content: bytes) -> tuple[list[str], list[list[str]]]:
    """The columns' names in lower case, and the rows. Without a header, x and y come first."""
    rows = _rows(content)
    start = next(
        (
            at
            for at, (_, cells) in enumerate(rows)
            if _is_header(cells) or all(map(is_number, filter(None, cells)))
        ),
        None,
    )
    if start is None:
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
    for number, cells in rows[start:]:
        if len(cells) != len(header):
            raise InputError(f"Line {number} has {len(cells)} values, not {len(header)}.")
    return header, [cells for _, cells in rows[start:]]


def _rows(content: bytes) -> list[tuple[int, list[str]]]:
    """The lines that hold anything, by number."""
    text = as_text(content) if len(content) <= MAX_CSV_MEGABYTES * 10**6 else None
    if (
        text is None
        or sum(map(text.count, "\r\n")) > 100_000
        or sum(map(text.count, ",;\t ")) > MAX_CELLS
    ):
        raise InputError(
            f"CSV may have up to {MAX_CSV_MEGABYTES} MB, 50,000 lines and {MAX_CELLS:,} values; "
            "use .npz."
        )
    lines = [line.strip("# ") for line in text.splitlines()]
    longest = max(lines, key=len, default="")
    separator = next((each for each in ";\t," if each in longest), " ")
    try:
        table = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError("It is neither .npz nor readable CSV.") from error
    return [
        (number, [cell.strip() for cell in cells])
        for number, cells in enumerate(table, 1)
        if any(cells)
    ]


def _is_header(cells: list[str]) -> bool:
    return {"x", "y"} <= {cell.lower() for cell in cells}
