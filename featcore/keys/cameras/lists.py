"""Cameras in text: Middlebury's `*_par.txt`, and lists of pairs with poses, as SuperGlue's."""

import csv
import re
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.delimited import is_number, split_cells, to_floats
from featcore.base.errors import InputError, prefaced, refusing
from featcore.base.names import PHOTO_SUFFIX
from featcore.keys.cameras.camera import Camera, Cameras

NUMBERS = 21
POSE_NUMBERS = 34  # K of each photo, and the 4×4 transform from A's camera to B's
MAX_REMARKS = 8  # numbers: more are a damaged pose

_DIGITS = re.compile(r"\d+")
_TWO_NAMES = re.compile(rf"{PHOTO_SUFFIX.pattern}[ ,;]+\S", re.IGNORECASE)
_TWO_WORDS = re.compile(r"\w*\d \w*\d( .*)?")
_HEADING = re.compile(
    r"(?:(?:image|img|photo|name|file|path|view|frame)[ _]?)*(?P<side>[ab]|(?<=\D)[012])"
    r"|left|right|first|second|source|target|query|reference",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ListedPair:
    a: str
    b: str
    cameras: Cameras | None


def lists_cameras(text: str) -> bool:
    return _has_row(text, NUMBERS)


def lists_poses(text: str) -> bool:
    return _has_row(text, POSE_NUMBERS)


def _has_row(text: str, numbers: int) -> bool:
    """Near its start, and other than JSON or a matrix in brackets."""
    rows = split_cells([line for line in text.splitlines()[:10] if not re.search(r"[\[{]", line)])
    return any(numbers <= sum(map(is_number, cells)) <= 2 * POSE_NUMBERS for cells in rows)


def read_cameras(text: str) -> dict[str, Camera]:
    """By the photo's name. Each line is that name, then K, R and t row by row."""
    cameras = {}
    for number, words in enumerate(split_cells(text.splitlines()), 1):
        if sum(map(is_number, words)) <= 2:  # the count of cameras, a title or a blank line
            continue
        names, numbers = words[:-NUMBERS], words[-NUMBERS:]
        if not names or any(map(is_number, names[1:][-1:])) or not all(map(is_number, numbers)):
            raise InputError(f"Line {number} must be a photo's name and {NUMBERS} numbers.")
        with prefaced(f"Line {number} is faulty."):
            values = _floats(numbers)
            parts = values[:9].reshape(3, 3), values[9:18].reshape(3, 3), values[18:]
            cameras[" ".join(names)] = Camera(*parts)
    return cameras


def read_pairs(text: str) -> list[ListedPair]:
    """Two names a line, and any remarks. SuperGlue's pose may follow the names."""
    lines = ((number, line.strip(" \t,;`")) for number, line in enumerate(text.splitlines(), 1))
    rows = [(number, _cells(line)) for number, line in lines if line and not line.startswith("#")]
    start, is_reversed = _start([cells for _, cells in rows])
    if rows and not start and 2 < len(first := rows[0][1]) <= 4 and all(map(is_number, first)):
        raise InputError("It looks like a matrix, and lists no cameras or pairs.")
    return [_pair(number, cells, is_reversed) for number, cells in rows[start:]]


def _cells(line: str) -> list[str]:
    """By the first separator that parts two names. A remark may hold the others."""
    for separator in (*(each for each in "\t;," if each in line), " "):
        with refusing("It is not readable as a list.", csv.Error):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        if not (_TWO_NAMES.search(cells[0]) or _TWO_WORDS.fullmatch(cells[0])):
            break
    return [cell.strip() for cell in cells if cell.strip()]


def _start(rows: list[list[str]]) -> tuple[int, bool]:
    """The first row after any title and header, and whether that header puts B before A."""
    named = next((at for at, cells in enumerate(rows) if any(map(_has_suffix, cells))), None)
    for at, cells in enumerate(rows[: min(len(rows) - 1, 10) if named is None else named]):
        headings = [found for cell in cells if (found := _HEADING.fullmatch(cell))]
        # Photos too may be called a and b, or img1 and img2.
        below = {_DIGITS.sub("0", cell) for later in rows[at + 1 : at + 100] for cell in later}
        if len(headings) == 2 and below.isdisjoint(_DIGITS.sub("0", each[0]) for each in headings):
            first, second = ((each["side"] or "").lower() for each in headings)
            return named or at + 1, bool(first > second > "")
    return named or 0, False


def _pair(number: int, cells: list[str], is_reversed: bool) -> ListedPair:
    places = [at for at, cell in enumerate(cells) if _has_suffix(cell)]
    # A row's number, or a remark, may come before the names.
    first, second = places[:2] if places[1:] else (0, 1)
    numbers = list(takewhile(is_number, cells[second + 1 :]))
    is_posed = len(numbers) in (POSE_NUMBERS, POSE_NUMBERS + 2)  # the two are quarter turns
    has_names = len(cells) >= 2 and second == first + 1
    if not has_names or (not is_posed and sum(map(is_number, cells[2:])) > MAX_REMARKS):
        raise InputError(
            f"Line {number} must be two photos' names, and then any remark or {POSE_NUMBERS} "
            "numbers of pose. Put a name that has spaces in quotes."
        )
    cameras = None
    if is_posed:
        with prefaced(f"Line {number} is faulty."):
            values = _floats(numbers)
            (k_a, k_b), motion = values[-34:-16].reshape(2, 3, 3), values[-16:].reshape(4, 4)
            cameras = Camera(k_a), Camera(k_b).posed(motion)
    a, b = cells[first], cells[second]
    return ListedPair(b, a, cameras and cameras[::-1]) if is_reversed else ListedPair(a, b, cameras)


def _has_suffix(cell: str) -> bool:
    return bool(PHOTO_SUFFIX.fullmatch(cell[cell.rfind(".") :]))


def _floats(cells: list[str]) -> Floats:
    return np.array(to_floats([cells])[0])
