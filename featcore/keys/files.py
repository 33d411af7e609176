"""Reading an answer key from a file, and writing one that reads back the same."""

import io
import json
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from featcore.base.arrays import Array
from featcore.base.delimited import as_text
from featcore.base.errors import InputError
from featcore.base.files import read_array, read_bytes
from featcore.images.photo import Photo
from featcore.keys.answer_key import AnswerKey
from featcore.keys.cameras import key_from_cameras, lists_cameras, read_cameras
from featcore.keys.disparity import DisparityKey
from featcore.keys.epipolar import WEAKER, EpipolarKey, as_fundamental
from featcore.keys.homography import HomographyKey, as_homography
from featcore.keys.matrices import FUNDAMENTAL_NAMES, read_matrix, squared

MAX_TEXT_BYTES = 200_000
FILE_NAMES = {"homography": "a_to_b.txt", "disparity": "disparity.npy", "epipolar": "key.json"}
_PFM_HEADER = re.compile(rb"Pf\s+(\d{1,6})\s+(\d{1,6})\s+(-?)[\d.e+-]+\r?\s")


def load_key(path: str | os.PathLike[str], a: Photo, b: Photo) -> AnswerKey:
    return read_key(read_bytes(path), Path(path).name, a, b)


def read_key(content: bytes, name: str, a: Photo, b: Photo) -> AnswerKey:
    """The kind of key is told by the content, whatever the name."""
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            key = _parse(content, a, b)
    except FloatingPointError as error:
        raise InputError(
            f"Cannot use {name} as the answer key. Its numbers are too large or too small."
        ) from error
    except InputError as error:
        raise InputError(f"Cannot use {name} as the answer key. {error}") from error
    return replace(key, reason=f"Read from {name}. {key.reason}".strip())


def key_from_array(values: Array, a: Photo) -> AnswerKey:
    """A matrix, or a disparity map."""
    if values.size <= 16 or values.ndim != 2:
        return HomographyKey(as_homography(squared(values)), reason="Given as an array.")
    if values.shape[::-1] != a.original_size:
        raise InputError(
            "A disparity map must be as large as photo A, {} × {}, not {} × {}.".format(
                *a.original_size, *values.shape[::-1]
            )
        )
    return DisparityKey(values.astype(np.float32), reason="Gaps in the map are unjudged.")


def write_key(key: AnswerKey) -> bytes:
    if isinstance(key, HomographyKey):
        rows = (" ".join(map(repr, row)) + "\n" for row in key.a_to_b.tolist())
        return "".join(rows).encode()
    if isinstance(key, DisparityKey):
        file = io.BytesIO()
        np.save(file, key.disparity)
        return file.getvalue()
    return json.dumps(key.summary(), indent=2).encode()


def _parse(content: bytes, a: Photo, b: Photo) -> AnswerKey:
    if content.startswith(b"\x93NUMPY"):
        return key_from_array(read_array(content), a)
    if header := _PFM_HEADER.match(content):
        return key_from_array(_pfm(header, content), a)
    text = as_text(content) if len(content) <= MAX_TEXT_BYTES else ""
    if not text.strip() or "\0" in text:
        raise InputError("It is not a matrix, a camera file, or a disparity map in PFM or .npy.")
    if lists_cameras(text):
        return key_from_cameras(read_cameras(text), a.name, b.name)
    name, matrix = read_matrix(text)
    if name in FUNDAMENTAL_NAMES:
        return EpipolarKey(as_fundamental(matrix), reason=WEAKER)
    return HomographyKey(as_homography(matrix))


def _pfm(header: re.Match[bytes], content: bytes) -> Array:
    width, height = int(header[1]), int(header[2])
    if len(content) - header.end() < 4 * width * height:
        raise InputError("The PFM file is cut short.")
    values = np.frombuffer(content, "<f4" if header[3] else ">f4", width * height, header.end())
    return values.reshape(height, width)[::-1]  # stored bottom row first
