"""From whatever a caller gives as the key to an `AnswerKey`."""

import os

import numpy as np
from numpy.typing import ArrayLike

from featcore.images.photo import Photo
from featcore.keys.answer_key import UNWANTED, AnswerKey, KeyInput
from featcore.keys.estimation.estimate import estimate_key
from featcore.keys.files import key_from, load_key
from featcore.keys.homography import as_homography

KeySource = AnswerKey | str | os.PathLike[str] | ArrayLike | None


def choose_key(key: KeySource, a: Photo, b: Photo) -> AnswerKey:
    if key is None:
        return estimate_key(a, b)
    if isinstance(key, AnswerKey):
        return key
    if isinstance(key, str) and key == "none":
        return UNWANTED
    if isinstance(key, str | os.PathLike):
        return load_key(key, a, b)
    return key_from(
        KeyInput(a, b, array=key if isinstance(key, np.ndarray) else as_homography(key))
    )
