"""Tables of numbers as people type them and spreadsheets save them."""

import csv
import json
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from featcore.base.arrays import Floats
from featcore.base.errors import InputError, refusing
from featcore.base.limits import check_text

type Rows = list[tuple[int, list[str]]]
"""Each line's number, and its cells."""

# Python would end a line, or a word, at any of Unicode's spaces.
_ODD_SPACES = [c for c in map(chr, range(0x3001)) if c.isspace() and c not in " \t\r\n"]
_PLAIN = str.maketrans(dict.fromkeys("−–", "-") | dict.fromkeys(_ODD_SPACES, " "))
_NUMBER = re.compile(r"[+-]?(?:(?:\d[\d.,]*|[.,]\d+)(?:[ed][+-]?\d+)?|nan|inf)", re.IGNORECASE)
_WITH_COMMAS = re.compile(r'"([^"]*)"|([^\s;|"]+)')
_WITHOUT_COMMAS = re.compile(r'"([^"]*)"|([^\s;|",]+)')


def decode(content: bytes) -> str:
    return content.decode(json.detect_encoding(content), errors="replace")


def as_text(content: bytes) -> str:
    """The text of a file within the limits, with plain minus signs, spaces and line ends."""
    check_text(len(content))
    text = decode(content).translate(_PLAIN).replace("\r\n", "\n").replace("\r", "\n")
    check_text(0, text.count("\n"), sum(map(text.count, ",;|\t ")))
    return text


def csv_rows(text: str) -> Rows:
    """The cells of the lines that hold anything. Empty cells keep their place."""
    lines = [line.strip("# `") for line in text.splitlines()]
    longest = max(lines, key=len, default="")
    separator = next((each for each in ";\t," if each in longest), " ")
    with refusing("It is not readable CSV.", csv.Error):
        table = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    numbered = enumerate(table, 1)
    return [(line, [cell.strip() for cell in cells]) for line, cells in numbered if any(cells)]


def read_columns(rows: Rows, columns: Sequence[int], width: int) -> Floats:
    """The numbers in some columns of rows that should all have `width` cells."""
    for line, cells in rows:
        if len(cells) != width:
            raise InputError(f"Line {line} has {len(cells)} values, not {width}.")
    chosen = [[cells[at] for at in columns] for _, cells in rows]
    return np.reshape(to_floats(chosen, [line for line, _ in rows]), (len(rows), len(columns)))


def pair_columns(header: list[str]) -> list[int]:
    """Where x_a, y_a, x_b and y_b stand, or x0 to y1, or x1 to y2. Empty for any other line."""
    plain = [re.sub(r"[\W_]", "", cell.lower()) for cell in header]
    forms = ([axis + side for side in sides for axis in "xy"] for sides in ("ab", "01", "12"))
    return next(([*map(plain.index, names)] for names in forms if set(names) <= set(plain)), [])


def split_cells(lines: list[str]) -> list[list[str]]:
    """Each line's cells. Spaces, tabs and semicolons separate them, and commas where they must.

    A comma is part of a number when it only ever stands between digits, and something else does
    the separating.
    """
    loose = [_cells(_WITH_COMMAS, line) for line in lines]
    numeric = [
        cells
        for cells in loose
        if sum(cell[0] in "+-.,0123456789" for cell in cells) * 2 > len(cells)
    ]
    commas_are_decimal = all(
        len(cells) > 1 and all(is_number(cell) for cell in cells if "," in cell)
        for cells in numeric
        if any("," in cell for cell in cells)
    )
    if numeric and commas_are_decimal:
        return loose
    return [_cells(_WITHOUT_COMMAS, line) for line in lines]


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and cell[-1] != ","


def to_floats(rows: list[list[str]], lines: Sequence[int] = ()) -> list[list[float]]:
    """Read cells that all follow one convention for the decimal mark. `lines` number the rows."""
    cells = [cell for row in rows for cell in row]
    with suppress(ValueError):
        return [list(map(float, row)) for row in rows]
    # A mark that cannot be grouping thousands must be the decimal one.
    decimal_marks = {
        max(".,", key=cell.rfind): cell
        for cell in cells
        if re.search("[.,]", cell)
        and not re.fullmatch(r"[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*", cell)
    }
    if len(decimal_marks) > 1:
        raise InputError(
            f"It mixes decimal points and commas: {' and '.join(decimal_marks.values())}."
        )
    if not decimal_marks and (doubtful := next((cell for cell in cells if "," in cell), None)):
        raise InputError(
            f"The comma in {doubtful} could mark decimals or thousands. Use decimal points."
        )
    decimal = next(iter(decimal_marks), ".")
    plain = str.maketrans({",": None, ".": None, decimal: ".", "d": "e", "D": "e"})

    def read(cell: str, row: int) -> float:
        try:
            return float(cell.translate(plain))
        except ValueError as error:
            where = f", in line {lines[row]}" if lines else ""
            raise InputError(f"{cell[:30]!r} is not a number{where}.") from error

    return [[read(cell, at) for cell in row] for at, row in enumerate(rows)]


def _cells(pattern: re.Pattern[str], line: str) -> list[str]:
    found = ((quoted or bare).strip().strip("'") for quoted, bare in pattern.findall(line))
    return [cell for cell in found if cell]
