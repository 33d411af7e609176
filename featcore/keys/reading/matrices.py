"""Finding the matrix in a text: rows, CSV, JSON, NumPy's or MATLAB's print, OpenCV's files."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.delimited import is_number, split_cells, to_floats
from featcore.base.errors import InputError

FUNDAMENTAL_NAMES = ("f", "fundamental", "fundamental_matrix")
HOMOGRAPHY_NAMES = ("a_to_b", "h", "homography")
_KEY_NAMES = (*HOMOGRAPHY_NAMES, *FUNDAMENTAL_NAMES)
_SHAPES = ((3, 3), (2, 3), (9,), (1, 9), (9, 1), (1, 3, 3))

_COMMENT = re.compile(r"(^|\s)(#|%|//)(?!N/A|[A-Z/]{3,6}[!?0]).*")  # but not #DIV/0!
_HEADING = re.compile(r"(?!NA$)[^\W\d][\w .]*")
_LABEL = re.compile(r"([A-Za-z]\w{0,30}) {0,9}[=:]")
_MATLAB_FACTOR = re.compile(r"(1\.0e[+-]\d\d) \*")
_OPENING = re.compile(r'[\[({][\s\[({"]{0,80}(?:np\.|[+-]?\.?\d)')
_NUMPY_TYPES = re.compile(r"dtype=[\w.]+|np\.float\d+\(([^()]*)\)?")

# Read with patterns, since a hostile file can crash OpenCV's own parser and the server with it.
_OPENCV_XML = re.compile(
    r"<(\w{1,80}) type_id=.opencv-matrix.>[^/]{0,80}/.{0,200}?<data>([^<]*)<", re.DOTALL
)
_OPENCV_YAML = re.compile(
    r"\b(\w{1,80}): {0,9}!!opencv-matrix.{0,200}?data: *\[([^\]]{0,2000})\]", re.DOTALL
)


def read_matrix(text: str) -> tuple[str, Floats]:
    """The matrix's name in lower case, which may be empty, and its numbers."""
    if "opencv-matrix" in text and (
        found := _OPENCV_XML.findall(text) or _OPENCV_YAML.findall(text)
    ):
        return choose_matrix([(name, _opencv_data(data)) for name, data in found])
    with suppress(json.JSONDecodeError, RecursionError):
        content = json.loads(text, parse_int=float)
        if isinstance(content, dict):
            return choose_matrix(list(_json_matrices("", content)))
    label, factor = _LABEL.match(_COMMENT.sub("", text).lstrip()), _MATLAB_FACTOR.search(text)
    values = _from_rows(_MATLAB_FACTOR.sub("", text.replace(label[0], "", 1) if label else text))
    return label[1].lower() if label else "", values * (float(factor[1]) if factor else 1)


def squared(values: Floats) -> Floats:
    """Nine numbers in any arrangement are a 3×3 matrix, row by row."""
    return values.reshape(3, 3) if values.size == 9 else values


def choose_matrix(named: list[tuple[str, Floats]]) -> tuple[str, Floats]:
    fitting = [(name.lower(), values) for name, values in named if values.shape in _SHAPES]
    likely = [each for each in fitting if each[0] in _KEY_NAMES] or fitting
    if not likely:
        raise InputError("It holds no 3×3 or 2×3 matrix.")
    if len(likely) > 1:
        names = ", ".join(name[:20] for name, _ in likely[:4])
        raise InputError(f"It holds several matrices ({names}). Keep one, or name it H.")
    return likely[0][0], squared(likely[0][1])


def _opencv_data(data: str) -> Floats:
    values = np.array(to_floats([data.replace(",", " ").split()])[0])
    return values.reshape(2, 3) if values.size == 6 else values


def _json_matrices(name: str, content: object) -> Iterator[tuple[str, Floats]]:
    if isinstance(content, dict):
        if content.get("type_id") == "opencv-matrix":
            yield name, _opencv_data(str(content.get("data")).strip("[]"))
            return
        for key, value in content.items():
            yield from _json_matrices(key, value)
    elif isinstance(content, list):
        with suppress(TypeError, ValueError, OverflowError):
            yield name, np.array(content, float)


def _from_rows(text: str) -> Floats:
    rows: dict[int, list[str]] = {}
    doubtful = []
    for line, cells in enumerate(split_cells(_one_row_a_line(text).splitlines()), 1):
        if numbers := _without_label(cells, line):
            rows[line] = numbers
        elif cells and (rows or (len(cells) == 3 and not all(map(_HEADING.fullmatch, cells)))):
            doubtful.append((cells, line))
    if len(rows) == 2 and doubtful:  # without its third row, a homography passes for an affine map
        raise _not_a_number(*doubtful[0])
    if not rows:
        raise InputError("It holds no rows of numbers.")
    values = _without_numbering(to_floats(list(rows.values())))
    usual = Counter(map(len, values)).most_common(1)[0][0]
    for line, row in zip(list(rows)[-len(values) :], values, strict=True):
        if len(row) != usual:
            raise InputError(f"Line {line} has {len(row)} numbers, where others have {usual}.")
    return squared(np.array(values))


def _one_row_a_line(text: str) -> str:
    """Without comments, and without the brackets and semicolons that programs print."""
    text = _COMMENT.sub("", text)
    opening = _OPENING.search(text)
    inside = text[opening.start() : max(map(text.rfind, "])}"))] if opening else ""
    inside = _NUMPY_TYPES.sub(r"\1", inside)
    if len(re.findall(r"\d+(?:\.\d*)?", inside)) < 6:  # no brackets, or only in a title
        is_one_line = len(text.strip().splitlines()) == 1
        return text.replace(";", "\n") if is_one_line and text.count(";") <= 2 else text
    if re.search(r"[\])};]", inside):  # rows have their own ends, so line breaks mean nothing
        inside = re.sub(r"[\])};]", "\n", re.sub(r"\s", " ", inside))
    return re.sub(r"[\[({]", " ", inside)


def _without_label(cells: list[str], line: int) -> list[str]:
    """A row's numbers, or none for a title or a header."""
    numbers = [cell for cell in cells if is_number(cell)]
    if len(numbers) == len(cells) or (len(numbers) >= 3 and cells[-len(numbers) :] == numbers):
        return numbers
    if len(numbers) >= 2 and 2 * len(numbers) > len(cells):
        raise _not_a_number(cells, line)
    return []


def _not_a_number(cells: list[str], line: int) -> InputError:
    slip = next(cell for cell in cells if not is_number(cell))
    return InputError(f"{slip[:30]!r} is not a number, in line {line}: {' '.join(cells)[:60]}.")


def _without_numbering(rows: list[list[float]]) -> list[list[float]]:
    """Drop the column and row numbers that pandas and R write."""

    def counts(values: list[float]) -> bool:
        return values in ([*range(len(values))], [*range(1, len(values) + 1)])

    if len(rows) > 2 and len(rows[0]) in (3, 4) and counts(rows[0]):
        is_header = len(rows) > 3 or len(rows[1]) > len(rows[0])
        rows = rows[1:] if is_header else rows
    is_numbered = all(len(row) == 4 + (len(rows) > 3) for row in rows) and len(rows) > 1
    return [row[1:] for row in rows] if is_numbered and counts([row[0] for row in rows]) else rows
