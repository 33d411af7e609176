"""MATLAB's `.mat` files. Run as a script, it turns one on stdin into `.npz` on stdout."""

import io
import struct
import subprocess
import sys
import zlib
from subprocess import DEVNULL
from typing import Any

import numpy as np

from featcore.base.archives import Npz
from featcore.base.errors import InputError, refusing
from featcore.base.limits import MAX_BYTES, check_parts, check_unpacked

SECONDS = 20
_HEADER_BYTES, _COMPRESSED = 128, 15


def read_matlab(content: bytes) -> Npz:
    """Its arrays of real numbers. In another process, since a damaged file can crash SciPy."""
    if content.startswith(b"MATLAB 7.3"):
        raise InputError("It is in MATLAB's format 7.3. Save it with the option -v7.")
    command = [sys.executable, "-P", "-m", __name__]
    with refusing("The MATLAB file is damaged, or too large."):
        _check_size(content)
        arrays = subprocess.check_output(command, input=content, stderr=DEVNULL, timeout=SECONDS)
    return Npz("", arrays)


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


def _convert() -> None:
    from scipy.io import loadmat, whosmat

    file: Any = io.BytesIO(sys.stdin.buffer.read())
    names = [name for name, _, kind in whosmat(file) if kind.startswith(_NUMERIC)]
    found = loadmat(file, variable_names=names) if names else {}
    arrays: dict[str, Any] = {
        name: found[name] for name in names if found[name].dtype.kind in "uif"
    }
    np.savez(result := io.BytesIO(), **arrays)
    sys.stdout.buffer.write(result.getvalue())


_NUMERIC = ("double", "single", "int", "uint")

if __name__ == "__main__":
    _convert()
