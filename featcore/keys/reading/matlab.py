"""MATLAB's `.mat` files."""

import io
import struct
import zlib
from typing import Any

from featcore.base.arrays import Array
from featcore.base.errors import InputError
from featcore.base.isolation import isolated
from featcore.base.limits import MAX_BYTES, check_parts, check_unpacked

_NUMERIC = ("double", "single", "int", "uint")
_HEADER_BYTES, _COMPRESSED = 128, 15


def read_matlab(content: bytes) -> dict[str, Array]:
    """Its arrays of real numbers, by names in lower case."""
    if content.startswith(b"MATLAB 7.3"):
        raise InputError("It is in MATLAB's format 7.3. Save it with the option -v7.")
    return isolated("The MATLAB file is damaged, or too large.", _read, content)


def _check_size(content: bytes) -> None:
    """A compressed variable does not say how large it is, so it is inflated up to the limit."""
    at, unpacked, count = _HEADER_BYTES, 0, 0
    while at + 8 <= len(content):
        kind, size = struct.unpack_from("<II" if content[126:128] == b"IM" else ">II", content, at)
        packed, at = memoryview(content)[at + 8 : at + 8 + size], at + 8 + size
        if kind == _COMPRESSED:
            size = len(zlib.decompressobj().decompress(packed, MAX_BYTES + 1))
        check_unpacked(unpacked := unpacked + size)
        check_parts(count := count + 1, "variables")


def _read(content: bytes) -> dict[str, Array]:
    from scipy.io import loadmat, whosmat

    _check_size(content)
    file: Any = io.BytesIO(content)
    names = [name for name, _, kind in whosmat(file) if kind.startswith(_NUMERIC)]
    found = loadmat(file, variable_names=names) if names else {}
    return {name.lower(): found[name] for name in names if found[name].dtype.kind in "uif"}
