"""Reading users' files within limits."""

import io
import operator
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np

from featcore.base.arrays import Array
from featcore.base.errors import InputError, refusing

MAX_MEGABYTES = 100

type FilePath = str | os.PathLike[str]
type File = Path | Upload


@dataclass(frozen=True)
class Upload:
    """A file in memory. Readers take it wherever they take a path."""

    name: str
    content: bytes

    def open(self, mode: Literal["rb"]) -> BinaryIO:
        return io.BytesIO(self.content)


def as_files(given: Any) -> list[File]:
    """The file or files that a caller means. Empty for anything else, such as arrays."""
    parts = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(each, str | os.PathLike | Upload) for each in parts):
        return []
    return [each if isinstance(each, Upload) else Path(each) for each in parts]


def lone_folder(files: Sequence[File]) -> Path | None:
    return (
        files[0] if len(files) == 1 and isinstance(files[0], Path) and files[0].is_dir() else None
    )


def read_bytes(file: File) -> bytes:
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    if len(content) > MAX_MEGABYTES * 10**6:
        raise InputError(f"{file.name} is larger than the limit of {MAX_MEGABYTES} MB.")
    return content


def read_array(content: bytes) -> Array:
    """The numbers in a `.npy` file. Never a pickle, which could run code."""
    with refusing("The array is damaged, or holds pickled objects."):
        array = np.asarray(np.load(io.BytesIO(content), allow_pickle=False))
    if array.dtype.kind not in "buif":
        raise InputError(f"The array must hold real numbers, not {array.dtype}.")
    return array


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
