"""Reading an answer key from a file or an array."""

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
from featcore.keys.answer_key import AnswerKey, KeyInput
from featcore.keys.disparity import DisparityKey
from featcore.keys.epipolar import EpipolarKey
from featcore.keys.homography import HomographyKey
from featcore.keys.saved import read_saved

MAX_TEXT_BYTES = 200_000
KINDS: tuple[type[AnswerKey], ...] = (DisparityKey, EpipolarKey, HomographyKey)
"""In the order in which they may claim an input."""
_PFM_HEADER = re.compile(rb"Pf\s+(\d{1,6})\s+(\d{1,6})\s+(-?)[\d.e+-]+\r?\s")


def load_key(path: str | os.PathLike[str], a: Photo, b: Photo) -> AnswerKey:
    return read_key(read_bytes(path), Path(path).name, a, b)


def read_key(content: bytes, name: str, a: Photo, b: Photo) -> AnswerKey:
    """The kind of key is told by the content, whatever the name."""
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            key = key_from(_decode(content, a, b))
    except FloatingPointError as error:
        raise InputError(
            f"Cannot use {name} as the answer key. Its numbers are too large or too small."
        ) from error
    except InputError as error:
        raise InputError(f"Cannot use {name} as the answer key. {error}") from error
    return replace(key, reason=f"Read from {name}. {key.reason}".strip())


def key_from(given: KeyInput) -> AnswerKey:
    return next(key for kind in KINDS if (key := kind.read(given)))


def _decode(content: bytes, a: Photo, b: Photo) -> KeyInput:
    if content.startswith(b"\x93NUMPY"):
        return KeyInput(a, b, array=read_array(content))
    if header := _PFM_HEADER.match(content):
        return KeyInput(a, b, array=_pfm(header, content))
    if saved := read_saved(content):
        return KeyInput(a, b, saved=saved)
    text = as_text(content) if len(content) <= MAX_TEXT_BYTES else ""
    if not text.strip() or "\0" in text:
        raise InputError("It is not a matrix, a camera file, or a disparity map in PFM or .npy.")
    return KeyInput(a, b, text)


def _pfm(header: re.Match[bytes], content: bytes) -> Array:
    width, height = int(header[1]), int(header[2])
    if len(content) - header.end() < 4 * width * height:
        raise InputError("The PFM file is cut short.")
    values = np.frombuffer(content, "<f4" if header[3] else ">f4", width * height, header.end())
    return values.reshape(height, width)[::-1]  # stored bottom row first
