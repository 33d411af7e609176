"""How much a user's file may hold. Every reader asks here, before it unpacks anything."""

import math
from collections.abc import Iterable

from featcore.base.errors import InputError

MAX_MEGABYTES = 100
MAX_BYTES = MAX_MEGABYTES * 10**6
MAX_VALUES = 25_000_000
MAX_PARTS = 20_000
"""Arrays in one archive, or chunks of one array. Each costs kilobytes, however little it holds."""

MAX_TEXT_BYTES = 25 * 10**6
MAX_LINES = 250_000
MAX_CELLS = 3_000_000


def check_array(shape: Iterable[int], item_bytes: int = 1) -> None:
    """Of a shape that a header declares. An empty axis excuses no other."""
    if (count := math.prod(max(abs(side), 1) for side in shape)) > MAX_VALUES:
        raise InputError(f"It holds an array of over {MAX_VALUES:,} values, which is the limit.")
    check_unpacked(count * item_bytes)


def check_unpacked(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"Unpacked, it is larger than the limit of {MAX_MEGABYTES} MB.")


def check_parts(count: int, parts: str) -> None:
    if count > MAX_PARTS:
        raise InputError(f"It has over {MAX_PARTS:,} {parts}, which is the limit. Save fewer.")


def check_text(size: int, lines: int = 0, cells: int = 0) -> None:
    if size > MAX_TEXT_BYTES or lines > MAX_LINES or cells > MAX_CELLS:
        raise InputError(
            f"Text may have up to {MAX_TEXT_BYTES // 10**6} MB, {MAX_LINES:,} lines and "
            f"{MAX_CELLS:,} values. For more numbers, use .npz."
        )
