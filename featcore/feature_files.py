"""Reading keypoints and descriptors from `.npz` or CSV, for both photos or for one."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featcore.arrays import Array
from featcore.errors import InputError
from featcore.files import MAX_MEGABYTES, read_array
from featcore.tabular import as_text, is_number, split_cells, to_floats

MAX_CSV_MEGABYTES = 25
_SIDE_NAMES = (("_a", "_b"), ("0", "1"), ("1", "2"), ("",))
_PHOTO_COLUMNS = {"photo", "image", "side"}
_OTHER_COLUMNS = {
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
            if sum(each.file_size for each in archive.infolist()) > 2 * MAX_MEGABYTES * 10**6:
                raise InputError(f"Unpacked, it is larger than {2 * MAX_MEGABYTES} MB.")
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
    if len(content) > MAX_CSV_MEGABYTES * 10**6:
        raise InputError(f"CSV may have up to {MAX_CSV_MEGABYTES} MB; use .npz.")
    lines = split_cells([line.lstrip("# ") for line in as_text(content).splitlines()])
    table = [(number, cells) for number, cells in enumerate(lines, 1) if cells]
    start = next(
        (
            at
            for at, (_, cells) in enumerate(table)
            if _is_header(cells) or all(map(is_number, cells))
        ),
        None,
    )
    if start is None:
        raise InputError("It is neither .npz nor a table with the columns x, y and a descriptor.")
    first = table[start][1]
    if _is_header(first):
        header, body = [cell.lower() for cell in first], table[start + 1 :]
        if (
            body
            and [cells[0] for _, cells in body[:2]] == ["0", "1"]
            and len(body[0][1]) == len(header) + 1
        ):
            header = ["index", *header]  # pandas leaves that column unnamed
    elif start and len(table[start - 1][1]) == len(first):
        raise InputError("Its header must name the columns x and y.")
    else:
        header, body = ["x", "y", *[""] * (len(first) - 2)], table[start:]
    for number, cells in body:
        if len(cells) != len(header):
            raise InputError(f"Line {number} has {len(cells)} values, not {len(header)}.")

    known = {"x", "y"} | _PHOTO_COLUMNS | _OTHER_COLUMNS
    columns = [
        header.index("x"),
        header.index("y"),
        *(at for at, name in enumerate(header) if name not in known),
    ]
    numbers = [[row[at] for at in columns] for _, row in body]
    values = np.array(to_floats(numbers)).reshape(len(body), len(columns))
    descriptors = values[:, 2:]
    if np.isin(descriptors, np.arange(256)).all():  # CSV has no types, so these may be bytes
        descriptors = descriptors.astype(np.uint8)
    side = next((at for at, name in enumerate(header) if name in _PHOTO_COLUMNS), None)
    if side is None:
        return [RawFeatures(values[:, :2], descriptors)]
    photos = np.array([row[side].lower() for _, row in body])
    if not set(photos) <= {"a", "b"} and set(photos) not in ({"0", "1"}, {"1", "2"}):
        raise InputError(f"The column {header[side]} must hold A or B.")
    return [
        RawFeatures(values[photos == each, :2], descriptors[photos == each])
        for each in np.unique(photos)
    ]


def _is_header(cells: list[str]) -> bool:
    return {"x", "y"} <= {cell.lower() for cell in cells}
