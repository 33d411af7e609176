"""Reading users' files within limits."""

import io
import operator
import os
import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

import numpy as np

from featcore.base.arrays import Array
from featcore.base.errors import InputError

MAX_MEGABYTES = 100

type Source = tuple[str, bytes | Path]
"""A file's name, and its content or where to find that."""


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > MAX_MEGABYTES * 10**6:
        raise InputError(f"{path} is larger than the limit of {MAX_MEGABYTES} MB.")
    return content


def read_array(content: bytes) -> Array:
    """The numbers in a `.npy` file. Never a pickle, which could run code."""
    try:
        array = np.asarray(np.load(io.BytesIO(content), allow_pickle=False))
    except Exception as error:  # NumPy's header parser lets many kinds through
        raise InputError("The array is damaged, or holds pickled objects.") from error
    if array.dtype.kind not in "buif":
        raise InputError(f"The array must hold real numbers, not {array.dtype}.")
    return array


def read_source(path: str | os.PathLike[str]) -> Source:
    """An HDF5 file stays on disk, where it may have any size."""
    path = Path(path)
    stays = path.suffix.lower() in (".h5", ".hdf5") and path.is_file()
    return path.name, path if stays else read_bytes(path)


def entry_for(path: str, entries: Iterable[str], separator: str = "/") -> str | None:
    """Which of the photos' names in a list means the photo at `path`.

    Lists name photos from various folders down, and a photo may have been converted since. So the
    entry with the most folders in common wins, and the suffix only settles ties.
    """

    def parts(name: str) -> list[str]:
        return re.split(rf"[/\\{separator}]", name.casefold())[::-1]

    def likeness(entry: str) -> tuple[int, bool]:
        ours, theirs = (parts(re.sub(r"\.[A-Za-z]\w{1,3}$", "", each)) for each in (path, entry))
        shared = sum(takewhile(bool, map(operator.eq, ours, theirs, strict=False)))
        return shared, parts(path)[0] == parts(entry)[0]

    own = len(parts(Path(path).name))
    start = parts(Path(path).stem)[0]  # a quick test first, since lists can be long
    entries = (entry for entry in entries if start in entry.casefold())
    fitting = {entry: merit for entry in entries if (merit := likeness(entry))[0] >= own}
    best = [entry for entry, merit in fitting.items() if merit == max(fitting.values())]
    if len(best) > 1:
        raise InputError(f"Both {best[0]} and {best[1]} could be the photo {Path(path).name}.")
    return next(iter(best), None)


def natural_order(name: str) -> str:
    """A key by which 2 sorts before 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name.casefold())
