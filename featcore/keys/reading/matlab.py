"""MATLAB's `.mat` files. Run as a script, it turns one on stdin into `.npz` on stdout."""

import io
import math
import subprocess
import sys
from subprocess import DEVNULL
from typing import Any

import numpy as np

from featcore.base.arrays import Array
from featcore.base.errors import InputError, refusing

MAX_NUMBERS = 25_000_000
SECONDS = 20


def read_matlab(content: bytes) -> dict[str, Array]:
    """Its arrays of real numbers. In another process, since a damaged file can crash SciPy."""
    if content.startswith(b"MATLAB 7.3"):
        raise InputError("It is in MATLAB's format 7.3. Save it with the option -v7.")
    command = [sys.executable, "-P", "-m", __name__]
    with refusing("The MATLAB file is damaged, or too large.", subprocess.SubprocessError):
        arrays = subprocess.check_output(command, input=content, stderr=DEVNULL, timeout=SECONDS)
    return dict(np.load(io.BytesIO(arrays)))


def _convert() -> None:
    from scipy.io import loadmat, whosmat

    file: Any = io.BytesIO(sys.stdin.buffer.read())
    shapes = {name: shape for name, shape, kind in whosmat(file) if kind.startswith(_NUMERIC)}
    if sum(map(math.prod, shapes.values())) > MAX_NUMBERS:
        sys.exit(1)
    found = loadmat(file, variable_names=list(shapes)) if shapes else {}
    arrays: dict[str, Any] = {
        name: found[name] for name in shapes if found[name].dtype.kind in "uif"
    }
    np.savez(result := io.BytesIO(), **arrays)
    sys.stdout.buffer.write(result.getvalue())


_NUMERIC = ("double", "single", "int", "uint")

if __name__ == "__main__":
    _convert()
