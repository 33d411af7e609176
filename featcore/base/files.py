"""Reading users' files within limits."""

import io
import os
from pathlib import Path

import numpy as np

from featcore.base.arrays import Array
from featcore.base.errors import InputError

MAX_MEGABYTES = 100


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
