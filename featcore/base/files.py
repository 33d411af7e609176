"""Reading users' files within limits."""

import io
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.lib import format as npy

from featcore.base.arrays import Array
from featcore.base.errors import InputError, refusing
from featcore.base.limits import MAX_BYTES, MAX_MEGABYTES, check_array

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


def read_bytes(file: File, start: int | None = None) -> bytes:
    """All of it, or only so many bytes."""
    try:
        with file.open("rb") as opened:
            content = opened.read(start or MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise InputError(f"{file.name} is larger than the limit of {MAX_MEGABYTES} MB.")
    return content


def read_array(content: bytes) -> Array:
    """The numbers in a `.npy` file, without a copy. Never a pickle, which could run code."""
    with refusing("The array is damaged."):
        major, _ = npy.read_magic(file := io.BytesIO(content))
        read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        shape, is_by_columns, dtype = read_header(file)
        if dtype.kind not in "buif":
            held = "pickled objects" if dtype.hasobject else dtype
            raise InputError(f"The array must hold real numbers, not {held}.")
        check_array(shape)
        values = np.frombuffer(content, dtype, math.prod(shape), file.tell())
        return values.reshape(shape, order="F" if is_by_columns else "C")
