"""Reading an answer key from a file."""

import os
from pathlib import Path

import numpy as np

from featcore.errors import InputError
from featcore.keys.base import AnswerKey
from featcore.keys.homography import HomographyKey, as_homography


def load_key(path: str | os.PathLike[str]) -> AnswerKey:
    try:
        matrix = np.loadtxt(Path(path).read_text("utf-8-sig").replace(",", " ").splitlines())
    except OSError as error:
        raise InputError(f"Cannot read the key {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"The key {path} must be three rows of three numbers.") from error
    return HomographyKey(as_homography(matrix), reason=f"The homography in {Path(path).name}.")
