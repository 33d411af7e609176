"""Reading an answer key from a file or an array."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from featcore.base.errors import InputError
from featcore.base.files import read_bytes
from featcore.images.photo import Photo
from featcore.keys.answer_key import AnswerKey, KeyInput
from featcore.keys.clicked import key_from_list
from featcore.keys.disparity import DisparityKey
from featcore.keys.epipolar import EpipolarKey
from featcore.keys.flow import FlowKey
from featcore.keys.formats import decode_key
from featcore.keys.homography import HomographyKey

KINDS: tuple[type[AnswerKey], ...] = (DisparityKey, FlowKey, EpipolarKey, HomographyKey)
"""In the order in which they may claim an input."""


def load_key(path: str | os.PathLike[str], a: Photo, b: Photo) -> AnswerKey:
    return read_key(read_bytes(path), Path(path).name, a, b)


def read_key(content: bytes, name: str, a: Photo, b: Photo) -> AnswerKey:
    """The kind of key is told by the content, whatever the name."""
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            key = key_from(decode_key(content, a, b))
    except FloatingPointError as error:
        raise InputError(
            f"Cannot use {name} as the answer key. Its numbers are too large or too small."
        ) from error
    except InputError as error:
        raise InputError(f"Cannot use {name} as the answer key. {error}") from error
    return replace(key, reason=f"Read from {name}. {key.reason}".strip())


def key_from(given: KeyInput) -> AnswerKey:
    readers = (key_from_list, *(kind.read for kind in KINDS))
    return next(key for read in readers if (key := read(given)))
