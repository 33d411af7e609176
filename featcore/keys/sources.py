"""From whatever a caller gives as the key to an `AnswerKey`."""

import os

import numpy as np
from numpy.typing import ArrayLike

from featcore.base.errors import InputError
from featcore.images.photo import Photo
from featcore.keys.answer_key import UNWANTED, AnswerKey, KeyInput
from featcore.keys.estimation.estimate import SHAPES, estimate_key
from featcore.keys.files import key_from, load_key
from featcore.keys.homography import as_homography

KeySource = AnswerKey | str | os.PathLike[str] | ArrayLike | None


def choose_key(
    key: KeySource, a: Photo, b: Photo, line_only: bool = False, invert: bool = False
) -> AnswerKey:
    """Ready to judge these working copies. `invert` is for a key that leads from B to A."""
    if key is None or (isinstance(key, str) and key in SHAPES):
        if invert:
            raise InputError(
                "Only a given key can be inverted; an estimated one leads from A to B."
            )
        return estimate_key(a, b, key).prepared(a, b, line_only)
    given = _given_key(key, a, b)
    return (given.swapped() if invert else given).prepared(a, b, line_only)


def _given_key(
    key: AnswerKey | str | os.PathLike[str] | ArrayLike, a: Photo, b: Photo
) -> AnswerKey:
    if isinstance(key, AnswerKey):
        return key
    if isinstance(key, str) and key == "none":
        return UNWANTED
    if isinstance(key, str | os.PathLike):
        return load_key(key, a, b)
    return key_from(
        KeyInput(a, b, array=key if isinstance(key, np.ndarray) else as_homography(key))
    )
